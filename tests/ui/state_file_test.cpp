#include "tests/ui/workbench_fixture.hpp"
#include "ui/forms/form.hpp"
#include "ui/shell/state_file.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/views/table_grid.hpp"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTabWidget>

#include <sys/stat.h>

#include <random>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class SavedState : public WorkbenchTest {
protected:
    void save(const std::string& name) {
        trigger("Save state");
        chooseFile(name);
    }
    void openText(const std::string& text) {
        std::ofstream(work) << text;
        open(work);
    }
    void openPanes(const std::string& panes) {
        openText(R"({"format": "h5prism state", "version": 1, "panes": [)" + panes + "]}");
    }
    [[nodiscard]] std::string notice() const { return labels(find("State notice")); }

    /// Leaves a result: `a` summed along its first axis.
    Source sum() {
        open(a, "/x", "Table");
        window->showForm(ui::Operation::Sum);
        settle();
        trigger("Run");
        return session().subject()->source;
    }
    /// What a window that is killed leaves behind is its folder, unlocked.
    static fs::path crashWith(const Source& result) {
        const fs::path own = fs::path(result.file).parent_path();
        fs::path left = own.string() + "-crashed";
        fs::copy(own, left);
        return left;
    }
    static bool offersResults(const QWidget& which) {
        return which.findChild<QWidget*>("Recovered results")->isVisible();
    }
    static std::set<fs::path> filesInCache() {
        std::set<fs::path> found;
        std::error_code ignored;
        for (const auto& entry :
             fs::recursive_directory_iterator(qgetenv("XDG_CACHE_HOME").toStdString() + "/h5prism", ignored))
            found.insert(entry.path());
        return found;
    }

    std::string work = folder / "work.h5prism";
    std::string sample = contents(H5PRISM_SAMPLES "/version1.h5prism");
};

// Every release must pass this with the sample as it is.
TEST_F(SavedState, Version1OpensAndWritesNothing) {
    const std::set<fs::path> before = filesInCache();
    window->resize(2400, 800);
    openText(sample);
    ASSERT_EQ(window->panes().all().size(), 4U);
    EXPECT_EQ(&window->panes().active(), &pane(1));
    EXPECT_EQ(pane(3).y(), 0);
    EXPECT_TRUE(window->panes().links() == ui::Links{.range = true});

    ui::Canvas& image = canvasIn(0);
    EXPECT_EQ(read(image, {{1, 21}, {2, 31}}), "[3, 21, 31] = 32131");
    EXPECT_EQ(image.visible(ui::Canvas::X), (ui::Interval{9.5, 29.5}));
    EXPECT_LT(image.pixelOf({{2, 69}}).y(), image.pixelOf({{2, 0}}).y());
    EXPECT_EQ(colourOf(image, {{1, 15}, {2, 5}}), qRgb(0, 0, 0));
    EXPECT_EQ(colourOf(image, {{1, 25}, {2, 5}}), qRgb(255, 255, 255));
    EXPECT_EQ(canvasIn(0, "Row profile").title(), "Row [3, :, 30]");
    EXPECT_EQ(stateIn(0).colours.merge, Merge::Max);

    EXPECT_EQ(pane(1).title(), "b.h5::/x [mean 1:3, 7, :]");
    EXPECT_EQ(view().shown().cuts.at(1).cut.source.file, a);
    EXPECT_TRUE(stateIn(1).plot.logY && stateIn(1).plot.flipValues);

    EXPECT_EQ(pane(2).title(), "a.h5::/x[:, ::2] [0:2, :, :]");
    EXPECT_EQ(left("Totals"), "Maxima agree:  15869  =  15869  =  15869");
    EXPECT_EQ(stateIn(2).colours.ranges[1].percent, 2.5);
    EXPECT_EQ(stateIn(2).colours.scale, ui::Scale::SymmetricLog);
    EXPECT_EQ(stateIn(2).lineAxis, 2U);
    EXPECT_EQ(window->keeper().figureSettings().pixels(), QSize(1063, 534));
    EXPECT_EQ(window->keeper().figureSettings().labels.at(0).text, "Depth");

    EXPECT_EQ(filesInCache(), before);
    EXPECT_EQ(contents(work), sample);
    EXPECT_THAT(labels(&pane(3)), HasSubstr("[4, 12, 1] = 100000"));
    EXPECT_EQ(find<ui::TableGrid>()->selected().rows, 2U);
    EXPECT_EQ(find<ui::TableGrid>()->inSight().first.row, 10U);
}

TEST_F(SavedState, AColleagueSeesTheSamePixelsInAnotherFolder) {
    const fs::path mine = folder / "mine";
    for (const char* name : {"data", "notes"}) fs::create_directories(mine / name);
    fs::rename(a, mine / "data/a.h5");
    fs::rename(b, mine / "notes/b\xff.h5");
    a = mine / "data/a.h5";
    b = mine / "notes/b\xff.h5";
    openBoth();
    for (const ui::LinkName& name : ui::kLinkNames) trigger(name.deed);
    pick(find("role 0"), "Max");
    pick(find("Colour map"), "Magma");
    scroll(canvasIn(1), canvasIn(1).pixelOf({{1, 20}, {2, 30}}), 3);
    click(&canvasIn(1), canvasIn(1).area().center().toPoint());
    // The margins depend on what was shown before, so pixels are found by their elements.
    const auto pictures = [this] {
        std::vector<std::tuple<ui::Zoom, ui::Spot, QString, QRgb, QRgb>> found;
        for (ui::Canvas* each : {&canvasIn(0), &canvasIn(1)}) {
            found.emplace_back(each->zoomed(), each->mark(), each->title(),
                               colourOf(*each, {{1, 20}, {2, 25}}), colourOf(*each, {{1, 45}, {2, 38}}));
        }
        return found;
    };
    const auto before = pictures();
    save(mine / "notes/work.h5prism");
    EXPECT_THAT(contents(mine / "notes/work.h5prism"),
                testing::AllOf(HasSubstr(R"("../data/a.h5")"), Not(HasSubstr("mine"))));

    fs::rename(mine, folder / "theirs");
    window = windowWithSettings();
    open(folder / "theirs/notes/work.h5prism");
    EXPECT_EQ(pane(0).subject()->source.file, fs::canonical(folder / "theirs/data/a.h5"));
    EXPECT_EQ(pictures(), before);
    // A colleague who lists axes the other way gets the same picture.
    trigger("MATLAB/cuPHY axis order");
    open(folder / "theirs/notes/work.h5prism");
    EXPECT_EQ(stateIn(0).axisOf(ui::Role::X), 2U);
}

TEST_F(SavedState, AMissingFileIsNamedAndItsPaneReturnsWithIt) {
    openBoth();
    enter(find("index 0"), "4");
    save(work);
    fs::rename(b, b + ".away");
    window = windowWithSettings();
    open(work);
    EXPECT_EQ(notice(), "Cannot find '" + b + "'\n");
    EXPECT_EQ(pane(1).failure().status, Status::FileIo);
    EXPECT_EQ(read(canvasIn(0), {{1, 1}, {2, 2}}), "[0, 1, 2] = 102");
    EXPECT_EQ(launch({work, "--screenshot", folder / "shot.png"}), 2);
    EXPECT_THAT(errors, HasSubstr(b));

    fs::rename(b + ".away", b);
    waitUntil([&] { return pane(1).current() != nullptr; });
    EXPECT_EQ(stateIn(1).dimensions[0].index, 4U);
}

TEST_F(SavedState, ADamagedOrNewerFileIsExplainedAndChangesNothing) {
    open(a, "/x", "Image");
    const std::string head = R"({"format": "h5prism state", "version": )";
    const std::vector<std::pair<std::string, const char*>> cases{
        {sample.substr(0, 300), "not JSON"},
        {"", "not JSON"},
        {std::string(100'000, '['), "not JSON"},
        {"[1]", "not a state that h5prism saved"},
        {head + R"(4, "panes": 7})", "newer h5prism saved it in version 4"},
        {head + R"("1"})", "version must be"},
        {head + R"(1, "panes": [{}, {}, {}, {}, {}]})", "panes must be a list of at most 4"},
        {head + R"(1, "panes": [{"source": {"path": "/x"}}]})", "panes[0].source.file must be a name"},
        {head + R"(1, "panes": [{"source": {"file": "b.h5"}, "view": {"axes": [{"index": -1}]}}]})",
         "view.axes[0].index must be"},
        {head + R"(1, "panes": [{"source": {"file": "b.h5"}, "view": {"kind": "pie"}}]})",
         "kind must be one of table"}};
    for (const auto& [text, complaint] : cases) {
        openText(text);
        EXPECT_THAT(notice(), testing::AllOf(HasSubstr("work.h5prism"), HasSubstr(complaint)));
        EXPECT_EQ(session().files(), std::vector{a});
    }
    EXPECT_EQ(launch({work, "--screenshot", folder / "shot.png"}), 2);
    EXPECT_THAT(errors, HasSubstr("kind must be"));
    fs::remove(work);
    ASSERT_EQ(mkfifo(work.c_str(), 0600), 0);
    open(work);
    EXPECT_THAT(notice(), HasSubstr("not a regular file"));
}

TEST_F(SavedState, KeysOfLaterReleasesArePassedOverAndNoneAllowsExternalStorage) {
    const TempFolder elsewhere;
    {
        const Id creation = H5Pcreate(H5P_DATASET_CREATE);
        ok(H5Pset_external(creation, (elsewhere / "raw.bin").c_str(), 0, 8));
        writeDataset<std::int32_t>(createFile(file), "/x", {2}, {11, 12}, creation);
    }
    openPanes(R"({"source": {"file": "data.h5", "path": "/x", "allowExternal": true, "allow_external": true}},
                 {"source": {"file": "a.h5", "path": "/x"}, "tools": [{"line": 3}], "view": {"kind": "image", "lens": 2,
                  "axes": [{"index": 2}, {"role": "y"}, {"role": "x"}]}})");
    EXPECT_EQ(pane(0).failure().status, Status::NotAllowed);
    EXPECT_EQ(pane(1).title(), "a.h5::/x [2, :, :]");

    click(find("Remedy", &pane(0)));
    ASSERT_EQ(pane(0).failure().status, Status::Ok);
    save(folder / "allowed.h5prism");
    window = windowWithSettings();
    open(folder / "allowed.h5prism");
    EXPECT_EQ(pane(0).failure().status, Status::NotAllowed);
}

/// Replaces some numbers and words by others that the format allows.
QJsonValue spoilt(const QJsonValue& value, const QString& key, std::mt19937& random) {
    if (value.isArray()) {
        QJsonArray items;
        for (const auto& each : value.toArray()) items.append(spoilt(each, key, random));
        return items;
    }
    if (value.isObject()) {
        QJsonObject fields = value.toObject();
        for (const QString& name : fields.keys()) fields[name] = spoilt(fields.value(name), name, random);
        return fields;
    }
    const auto any = [&](const QJsonArray& choices) {
        return choices.at(static_cast<qsizetype>(random() % choices.size()));
    };
    if (random() % 4 != 0 || key == "version" || key == "percent") return value;
    if (key == "role") return any({"x", "y", "z", "each", "index", "sum", "min"});
    if (key == "kind") return any({"contents", "table", "struct", "plot", "image", "sums"});
    if (key == "path") return any({"/", "/x[0]", "/x[0, 0]", "/x[:1, :1]", "/x[0, 0, 0]"});
    if (key == "low" || key == "high") return any({0, -1e300, 1e300, 1e-300, 9.5, 29.500000001, -5});
    return value.isDouble() ? any({0, 1, 2, 3, 69, 1000, 4e18}) : value;
}

TEST_F(SavedState, AStateThatDoesNotFitItsDataIsStillDrawn) {
    QJsonObject valid = QJsonDocument::fromJson(QByteArray::fromStdString(sample)).object();
    valid.remove("figure");
    valid["links"] = QJsonObject{{"slice", true}, {"zoom", true}, {"cursor", true}, {"colour_range", true}};
    valid["arrangement"] = "automatic";
    std::mt19937 random(5);
    for (int round = 0; round < 25; ++round) {
        const std::string text =
            QJsonDocument(spoilt(valid, {}, random).toObject()).toJson(QJsonDocument::Compact).toStdString();
        SCOPED_TRACE(text);
        openText(text);
        for (const char* action : {"Next slice", "Zoom in", "Next pane", "Zoom in"}) trigger(action);
        for (std::size_t i = 0; i < 3; ++i) EXPECT_EQ(pane(i).failure().message, "");
    }
    EXPECT_THAT(logText(), HasSubstr("The saved view does not fit"));
}

TEST_F(SavedState, AResultIsInItOnlyOnceThatIsSaved) {
    open(b, "/x", "Image");
    trigger("Split");
    sum();
    save(work);
    EXPECT_THAT(notice(), HasSubstr("without a pane that shows the demo or an unsaved result"));
    EXPECT_EQ(ui::readWorkspace(work).panes.size(), 1U);
    trigger("Save result");
    chooseFile(folder / "kept.h5");
    save(folder / "both.h5prism");
    EXPECT_EQ(ui::readWorkspace(folder / "both.h5prism").panes.at(1).place.source.file, folder / "kept.h5");

    EXPECT_FALSE(window->keeper().save(a));
    EXPECT_EQ(readDataset<std::int32_t>(a, "/x").at(1), 1);
}

TEST_F(SavedState, TheWindowReopensAsItWasLeftAlsoAfterACrash) {
    restart();
    EXPECT_NO_THROW(std::ignore = find("Welcome"));
    openBoth();
    trigger("Link the slice");
    enter(find("index 0"), "3");
    trigger("Statistics");
    trigger("Show the tree");
    restart();
    EXPECT_EQ(pane(0).title(), "a.h5::/x [3, :, :]");
    EXPECT_EQ(session().subject()->source.file, b);
    EXPECT_NO_THROW(std::ignore = find("Statistics"));
    EXPECT_THROW(std::ignore = find("Tree"), std::runtime_error);

    const std::string before = contents(folder / "settings.ini");
    enter(find("index 0"), "1");
    waitUntil([&] { return contents(folder / "settings.ini") != before; });
    window = windowWithSettings(); // The old one is never closed.
    window->reopen();
    settle();
    EXPECT_EQ(read(canvasIn(0), {{1, 2}, {2, 3}}), "[1, 2, 3] = 10203");

    trigger("Close all files");
    restart();
    EXPECT_NO_THROW(std::ignore = find("Welcome"));
}

TEST_F(SavedState, SettingsWithoutAStateOpenAsTheyDid) {
    std::ofstream(folder / "settings.ini")
        << "[General]\nrecent=" << b << ", " << a << "\nreversedAxes=true\ntheme=2\n";
    restart();
    EXPECT_TRUE(ui::colours().dark);
    EXPECT_TRUE(session().reversedAxes());
    EXPECT_EQ(logText(), "");
    click(find(QString::fromStdString(a), find("Welcome")));
    EXPECT_EQ(session().subject()->source.file, a);
    EXPECT_NO_THROW(std::ignore = find("Tree"));
}

TEST_F(SavedState, UnsavedResultsSurviveACrashAndAreOfferedToOneWindow) {
    const Source result = sum();
    const QString title = window->tree().titleOf(result.file);
    EXPECT_FALSE(offersResults(*windowWithSettings())); // Their window still runs.
    const fs::path left = crashWith(result);
    ASSERT_EQ(launch({a, "--screenshot", folder / "shot.png"}), 0);

    window = windowWithSettings();
    EXPECT_FALSE(offersResults(*windowWithSettings()));
    click(find("Ask next time"));
    window.reset();
    window = windowWithSettings();
    settle();
    EXPECT_THAT(labels(find("Recovered results")), HasSubstr("an unsaved result"));
    click(find("Restore"));
    EXPECT_EQ(window->tree().titleOf(session().subject()->source.file), title);
    trigger("Image");
    EXPECT_EQ(read(canvasIn(0), {{0, 1}, {1, 2}}), "[1, 2] = 100510");
    trigger("Save result");
    chooseFile(folder / "kept.h5");
    EXPECT_EQ(readDataset<double>(folder / "kept.h5", result.path).at(72), 100'510);
    EXPECT_TRUE(window->close());
    window.reset();
    EXPECT_FALSE(fs::exists(left));
}

TEST_F(SavedState, UnsavedResultsSurviveAnExceptionThatEndsTheProgram) {
    const Source result = sum();
    const auto endBadly = [this] {
        const std::unique_ptr<ui::MainWindow> ending = std::move(window);
        throw std::bad_alloc();
    };
    EXPECT_THROW(endBadly(), std::bad_alloc);
    window = windowWithSettings();
    settle();
    EXPECT_TRUE(fs::exists(result.file));
    click(find("Discard"));
    EXPECT_FALSE(fs::exists(result.file));
}

TEST_F(SavedState, RecoveredResultsCanBeDiscardedAndSavedOnesAreNotOffered) {
    const fs::path left = crashWith(sum());
    const std::unique_ptr<ui::MainWindow> first = std::exchange(window, windowWithSettings());
    settle();
    click(find("Discard"));
    EXPECT_FALSE(fs::exists(left));

    const Source result = sum();
    trigger("Save result");
    chooseFile(folder / "kept.h5");
    crashWith(result);
    EXPECT_FALSE(offersResults(*windowWithSettings()));
}

} // namespace
} // namespace h5prism::test
