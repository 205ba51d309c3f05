// The deviation, the rms, the median and the count, in the views and in the Sum form.

#include "tests/ui/array_views_fixture.hpp"
#include "ui/forms/form.hpp"

namespace h5prism::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

class Reductions : public ArrayViewTest {
protected:
    /// The status line over the picture's middle.
    std::string middle() { return readAt(canvas("Picture"), canvas("Picture").area().center()); }

    void showComplex(const QString& viewName) {
        const std::array<Complex<float>, 2> values{{{3, 4}, {-3, -4}}};
        show(viewName, {2, 3, 3},
             tabulate<Complex<float>>({2, 3, 3}, [&](const Coordinates& at) { return values.at(at[0]); }));
    }
};

TEST_F(Reductions, AnAxisRowOffersThemAndACountHasNoUnit) {
    {
        const Id handle = createFile(file);
        writeDataset(handle, "/x", {4, 3, 3}, tabulate<float>({4, 3, 3}, [](const Coordinates& at) {
                         return std::array{1.0F, 1.0F, 7.0F, 7.0F}.at(at[0]);
                     }));
        const Id text(H5Tcopy(H5T_C_S1));
        writeAttribute(handle, "/x", "units", text, {}, "K");
    }
    open(file, "/x", "Image");
    for (const auto& [role, value] : {std::pair("Std", "= 3 K"), std::pair("RMS", "= 5 K"),
                                      std::pair("Median", "= 4 K"), std::pair("Count", "= 4")}) {
        pick(find("role 0"), role);
        EXPECT_EQ(canvas("Picture").title(), QString(role).toLower() + " along axis 0");
        EXPECT_THAT(middle(), EndsWith(value));
    }
}

TEST_F(Reductions, TheTitleSaysWhichDeviationOfComplexValuesIsShown) {
    showComplex("Image");
    pick(find("role 0"), "Std");
    EXPECT_EQ(canvas("Picture").title(), "std |x| along axis 0");
    EXPECT_THAT(middle(), EndsWith("= 0"));
    pick(find("Order"), "|std|");
    EXPECT_THAT(middle(), EndsWith("= 5"));
}

TEST_F(Reductions, SumsComparesTotalsOnlyOfCountsAndVerifiesAll) {
    show<std::int32_t>("Sums", {2, 3}, {1, 2, 9, 4, 5, 7});
    for (const auto& [operation, totals] : {std::pair("Std", "The std has no totals to compare"),
                                            std::pair("RMS", "The rms has no totals to compare"),
                                            std::pair("Median", "The median has no totals to compare"),
                                            std::pair("Count", "Counts agree:  6  =  6")}) {
        pick(find("Operation"), operation);
        EXPECT_EQ(left("Totals"), totals);
        click(find("Verify"));
        EXPECT_THAT(find<ui::StatusLine>("Totals")->right().toStdString(), StartsWith("Verified"))
            << operation;
    }
}

TEST_F(Reductions, TheSumFormTakesAPartFirst) {
    showComplex("Table");
    ui::Form& form = window->showForm(ui::Operation::Sum);
    pick(find("Take"), "Median");
    EXPECT_THAT(form.problem().toStdString(), testing::HasSubstr("no median"));
    pick(find("Of"), "Magnitude");
    pick(find("Over"), "All values");
    click(find("Run", &form));
    EXPECT_EQ(form.report().value("Median"), "5");
}

} // namespace
} // namespace h5prism::test
