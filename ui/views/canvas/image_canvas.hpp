#pragma once

#include "ui/views/canvas/raster.hpp"

namespace h5prism::ui {

/// A colour-mapped image with its colour bar.
class ImageCanvas : public Canvas {
public:
    /// The bar lies to the right if it is vertical, and otherwise below.
    void setBar(Qt::Orientation orientation);
    void setBarShown(bool shown);
    void setUnits(const QString& units) { units_ = units; }
    [[nodiscard]] const Colouring& colouring() const { return colouring_; }
    void setColouring(const Colouring& colouring);
    [[nodiscard]] const Shading& shading() const { return shading_; }
    /// The range that this image takes by itself. Empty while it has no values for a colour map.
    [[nodiscard]] const std::optional<CommonRange>& ownRange() const { return ownRange_; }
    /// Sets a range that is shared with other images, and replaces the image's own.
    void setCommonRange(const std::optional<CommonRange>& range);
    [[nodiscard]] const std::optional<CommonRange>& commonRange() const { return commonRange_; }
    /// Computes the colour range from this sample and not from the picture, as when a slice is coloured by
    /// its whole volume. The sample starts with its finite extremes. An empty one goes back to the picture's
    /// values.
    void setPopulation(std::vector<double> sample, bool mayHaveOutliers = true);
    /// Whether a pixel in sight stands for several elements.
    [[nodiscard]] bool mergesPixels() const;
    /// Shown in grey where the overview does not reach.
    void setBackdrop(std::optional<Exhibit> exhibit);

    [[nodiscard]] std::vector<PictureQuery> queries(const Cut& cut, Layer layer) const override;
    void exhibit(Layer layer, std::vector<Exhibit> exhibits) override;
    [[nodiscard]] std::optional<Lead> leadAt(QPointF pixel) const override;

    /// The bar was clicked, or Enter was pressed. It gets a point on the screen.
    std::function<void(QPoint)> onBarChosen;
    std::function<void()> onShaded = [] {};

protected:
    void setOverview(std::optional<Raster> raster);
    [[nodiscard]] const std::optional<Raster>& overview() const { return overview_; }
    /// The automatic range, where the values have one of their own.
    [[nodiscard]] virtual std::optional<Interval> naturalRange() const;

    /// The shading now gives some values another colour.
    virtual void recoloured() {}

    void paintData(QPainter& painter) override;
    void paintTrim(QPainter& painter) override;
    [[nodiscard]] QMarginsF trim() const override;
    [[nodiscard]] std::vector<Key> keys() const override;
    [[nodiscard]] bool hasGrid() const override { return false; }
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// Unless `anew`, the overview keeps its colours if they are still right.
    void shade(bool anew = true);
    void shadeBackdrop();
    [[nodiscard]] Lead leadOf(const Raster& raster, std::size_t index, QPointF pixel) const;
    void paintBarTips(QPainter& painter) const;
    void paintNumbers(QPainter& painter, const Raster& raster) const;
    [[nodiscard]] QRectF barRect() const;
    [[nodiscard]] QString barTitle() const;

    Qt::Orientation bar_ = Qt::Vertical;
    bool barShown_ = true;
    std::vector<double> population_;
    Interval populationBulk_;
    QString units_;
    Colouring colouring_;
    Shading shading_;
    std::optional<CommonRange> ownRange_;
    std::optional<CommonRange> commonRange_;
    std::optional<Raster> backdrop_;
    std::optional<Raster> overview_;
    std::optional<Raster> detail_;
};

} // namespace h5prism::ui
