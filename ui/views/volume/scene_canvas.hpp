#pragma once

#include "ui/views/canvas/image_canvas.hpp"
#include "ui/views/volume/stage.hpp"

namespace h5prism::ui {

/// The 3-D picture of a volume, with its colour bar. Its rulers are hidden, and count the world's lengths
/// across the picture, so it zooms and pans as any canvas does.
class SceneCanvas : public ImageCanvas, private Overlay {
public:
    /// A picture to ask the engine for, and what is needed to show it.
    struct FrameOrder {
        Stage stage;
        Orbit orbit;
        QPointF corner; ///< Top left, on the rulers.
        bool isDraft;
        VolumeQuery query;
    };

    SceneCanvas();

    /// A draft has fewer pixels and coarser cells.
    [[nodiscard]] FrameOrder orderFor(const Stage& stage, const Cut& cut, const VolumeChoices& choices,
                                      bool isDraft) const;
    void showFrame(FrameOrder order, VolumeFrame frame);
    /// What is on the screen; empty until a frame has come.
    [[nodiscard]] const std::optional<FrameOrder>& shown() const { return order_; }
    /// The survey's sample of values colours Max and Shaded.
    void setSurvey(const VolumeSurvey& survey);
    /// Drops a frame that was rendered in another way.
    void setRendering(Rendering rendering);

    /// The element that shows most at a pixel.
    [[nodiscard]] std::optional<Spot> spotBehind(QPointF pixel) const;
    /// The Sum or Max at a pixel; NaN where there is none.
    [[nodiscard]] double valueAt(QPointF pixel) const;
    /// Where an element lies in the picture that is shown.
    [[nodiscard]] QPointF pixelShowing(const Spot& spot) const;

    [[nodiscard]] std::vector<PictureQuery> queries(const Cut& /*cut*/, Layer /*layer*/) const override {
        return {};
    }
    /// A scene takes no pictures, so this only clears it.
    void exhibit(Layer layer, std::vector<Exhibit> exhibits) override;
    [[nodiscard]] QString describe(QPointF pixel) const override;

    /// The user turned it by so many degrees.
    std::function<void(double azimuth, double elevation)> onTurned = [](double, double) {};
    /// Gives the words for an element.
    std::function<QString(const Spot&)> nameOfSpot = [](const Spot&) { return QString(); };

protected:
    void recoloured() override;
    void paintData(QPainter& painter) override;
    void paintTrim(QPainter& painter) override;
    [[nodiscard]] QMarginsF trim() const override;
    [[nodiscard]] std::vector<Key> keys() const override;

private:
    void paint(QPainter& painter, bool onPaper) const override;
    [[nodiscard]] std::unique_ptr<DragTool> dragFrom(QPointF pixel) override;
    bool takeKey(const QKeyEvent& event) override;

    [[nodiscard]] QPointF placeAt(QPointF pixel) const;
    [[nodiscard]] std::optional<std::size_t> indexAt(QPointF pixel) const;
    [[nodiscard]] QImage frameImage() const;
    void paintCageRulers(QPainter& painter) const;

    std::optional<FrameOrder> order_;
    VolumeFrame frame_;
    std::vector<double> values_;
    bool hasHoles_ = false;
    /// The kinds of value in the frames since the survey. They only grow, as a key may resize the area.
    int kinds_ = 0;
    Rendering rendering_ = Rendering::Shaded;
    /// The width kept for the colour bar. It only grows. Otherwise a sum's new range would resize the area,
    /// which asks for another sum.
    mutable double barRoom_ = 0;
};

} // namespace h5prism::ui
