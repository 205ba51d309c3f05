#include "engine/protocol/hosts.hpp"
#include "tests/ui/remote/remote_fixture.hpp"
#include "tests/ui/sample_file.hpp"
#include "tests/ui/soak.hpp"
#include "ui/forms/form.hpp"
#include "ui/session/hosts.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/views/table_grid.hpp"

#include <QApplication>
#include <QLineEdit>
#include <QTest>
#include <QTreeView>

#include <filesystem>
#include <fstream>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Every host name leads to one sshd on loopback.
class OverSsh : public RemoteTest {
protected:
    void SetUp() override {
        RemoteTest::SetUp();
        if (IsSkipped()) return;
        const QJsonObject facts =
            startServers("sshd.py", {QApplication::applicationDirPath() + "/h5prism-cli"});
        if (facts.contains("skip")) GTEST_SKIP() << facts.value("skip").toString().toStdString();
        home = facts.value("home").toString().toStdString();
        newWindow();
    }

    /// Does not wait, as the host may have a question.
    void startOpening() {
        window->viewArea().prefer(ui::ViewId::Table);
        window->open({{remote, "/g/g2"}});
    }
    [[nodiscard]] int connections() { return tell("count").section(' ', 0, 0).toInt(); }
    void waitUntilConnected() {
        waitUntil([this] { return session().hosts().canReach(remote); }, "the connection");
        settle();
    }
    [[nodiscard]] QStringList listed() const {
        const QAbstractItemModel& model = *find<QTreeView>("Folder")->model();
        QStringList names;
        for (int row = 0; row < model.rowCount(); ++row) names << model.index(row, 0).data().toString();
        return names;
    }
    void backToWindow() {
        window->activateWindow();
        settle();
    }

    std::string home;
    std::string remote = "ssh://far" + file;
};

TEST_F(OverSsh, AFileShowsBesideALocalOneAndDevicesFollowsThePane) {
    open(remote, "/g/g2", "Table");
    EXPECT_EQ(cell(2), "6");
    EXPECT_EQ(window->windowTitle(), "run.h5 on far — h5prism");
    window->showPanel(ui::Panel::Devices);
    settle();
    EXPECT_THAT(labels(find("Devices")), HasSubstr("On far"));
    pick(find("Compute on"), "CPU");
    EXPECT_TRUE(session().engine().settings().device);

    open(file, "/g/g10", "Table");
    EXPECT_EQ(cell(2), "30");
    EXPECT_THAT(labels(find("Devices")), Not(HasSubstr("On far")));
    EXPECT_FALSE(session().engine().settings().device);
    EXPECT_EQ(connections(), 1);
}

TEST_F(OverSsh, TheDialogBrowsesFromTheHomeFolderByKeyboard) {
    std::filesystem::create_directory(home + "/data");
    for (const char* name : {"run10.h5", "run2.h5", "<b>bold.h5", ".hidden"})
        std::filesystem::copy_file(file, home + "/data/" + name);
    trigger("Connect");
    enter(find("Address"), "far");
    EXPECT_THAT(listed(), ElementsAre("..", "data", "startup"));
    press(find("Address"), Qt::Key_Down);
    press(find("Folder"), Qt::Key_Return);
    EXPECT_THAT(listed(), testing::Contains("home"));
    enter(find("Address"), "far:data");
    EXPECT_THAT(listed(), ElementsAre("..", "<b>bold.h5", "run2.h5", "run10.h5"));
    enter(find("Address"), "far:data/none.h5");
    EXPECT_THAT(labels(), HasSubstr("has no 'none.h5'"));
    enter(find("Address"), "-oProxyCommand=x");
    EXPECT_THAT(labels(), HasSubstr("is not a valid host"));

    enter(find("Address"), "ssh://far/~/data/");
    QTest::keyClicks(find("Address"), "run1");
    EXPECT_THAT(listed(), ElementsAre("run10.h5"));
    press(find("Address"), Qt::Key_Down);
    press(find("Folder"), Qt::Key_Return);
    EXPECT_THAT(session().files(), ElementsAre("ssh://far/~/data/run10.h5"));
    EXPECT_EQ(connections(), 1);
}

TEST_F(OverSsh, ANewHostKeyAndAPassphraseAreAskedInTheWindow) {
    tell("forget-host-key");
    tell("passphrase open-sesame");
    startOpening();
    waitForLabel("fingerprint");
    EXPECT_EQ(window->focusWidget(), find("No"));
    pressWhenShown("Yes");
    for (const char* answer : {"a-wrong-one", "open-sesame"}) {
        waitForLabel("passphrase");
        auto* field = find<QLineEdit>("Answer");
        EXPECT_EQ(window->focusWidget(), field);
        EXPECT_EQ(field->echoMode(), QLineEdit::Password);
        QTest::keyClicks(field, answer);
        QTest::keyClick(field, Qt::Key_Return);
    }
    settle();
    EXPECT_EQ(cell(2), "6");
    EXPECT_THAT(logText(), Not(HasSubstr("sesame")));
}

TEST_F(OverSsh, AWrongKeyFailsOnceAndIsTriedAgainOnRequest) {
    tell("wrong-key");
    startOpening();
    settle();
    EXPECT_THAT(labels(find("Host bar")), HasSubstr("Permission denied"));
    // Files are checked for changes meanwhile.
    const std::string log = logText();
    QTest::qWait(1600);
    EXPECT_EQ(connections(), 1);
    EXPECT_EQ(logText(), log);

    tell("passphrase word");
    pressWhenShown("Try again");
    waitForLabel("passphrase");
    enter(find("Answer"), "word");
    EXPECT_EQ(cell(2), "6");
}

TEST_F(OverSsh, ASilentHostHoldsUpNoLocalFileAndCanBeCancelled) {
    tell("stall");
    startOpening();
    waitForLabel("Connecting to far");
    window->viewArea().prefer(ui::ViewId::Table);
    window->open({{file, "/g/g10"}});
    waitUntil([this] { return session().subject() && window->viewArea().current()->isDrawn(); });
    EXPECT_EQ(cell(2), "30");
    pressWhenShown("Cancel");
    settle();
    EXPECT_THROW(find("Host bar"), std::runtime_error);
}

TEST_F(OverSsh, AMissingEngineIsCopiedOnlyOnRequest) {
    tell("remove-engine");
    startOpening();
    waitForLabel("has no h5prism engine");
    EXPECT_FALSE(std::filesystem::exists(home + "/.cache/h5prism/engines"));
    pressWhenShown("Copy the engine");
    settle();
    EXPECT_EQ(cell(2), "6");
}

TEST_F(OverSsh, ThePrefixOfAHostStartsItsEngineAndIsInNoState) {
    trigger("Connect");
    type(find("Address"), QString::fromStdString("far:" + file));
    enter(find("Prefix"), "touch ~/marked && env");
    backToWindow();
    EXPECT_TRUE(std::filesystem::exists(home + "/marked"));
    EXPECT_THAT(session().files(), ElementsAre(remote));
    ASSERT_TRUE(window->keeper().save(folder / "work.h5prism"));
    EXPECT_THAT(contents(folder / "work.h5prism"), Not(HasSubstr("marked")));
    trigger("Connect");
    EXPECT_EQ(find<QLineEdit>("Prefix")->text(), "touch ~/marked && env");
}

TEST_F(OverSsh, ACutConnectionResumesWithTheSameViewAndResults) {
    open(remote, "/cube", "Table");
    sumFirstAxis();
    const Source result = session().subject()->source;
    open(remote, "/cube", "Table");
    tell("refuse");
    tell("cut");
    waitForLabel("Trying again");
    view().dimensions().step(2);
    tell("accept");
    waitUntilConnected();
    EXPECT_EQ(cell(1, 2), "212");
    EXPECT_THROW(find("Host bar"), std::runtime_error);
    open(result.file, result.path, "Table");
    EXPECT_EQ(cell(1, 2), "336");
}

TEST_F(OverSsh, AResultStaysOnTheHostUntilItIsSavedOrDownloaded) {
    open(remote, "/cube", "Table");
    sumFirstAxis();
    EXPECT_THAT(session().subject()->source.file, StartsWith("ssh://far/"));
    EXPECT_EQ(cell(1, 2), "336");

    trigger("Save result");
    EXPECT_THAT(listed(), ElementsAre("..", "run.h5"));
    enter(find("Address"), "kept");
    backToWindow();
    EXPECT_EQ(readDataset<int>(served / "kept.h5", "/sum").at(7), 336);

    trigger("Save result");
    click(find("Download…"));
    chooseFile(folder / "here.h5");
    EXPECT_EQ(readDataset<int>(folder / "here.h5", "/sum").at(7), 336);
}

TEST_F(OverSsh, AnExportComesHereAndAConvertedCopyLiesBesideItsSource) {
    open(remote, "/g/g2", "Table");
    trigger("Export");
    chooseFile(folder / "values.csv");
    EXPECT_THAT(contents(folder / "values.csv"), HasSubstr("2\n4\n6\n"));

    open(remote, "/g");
    window->showForm(ui::Operation::Convert);
    settle();
    enter(find("Write to"), "copy.h5");
    EXPECT_THAT(readDataset<double>(served / "copy.h5", "/g2"), ElementsAre(2, 4, 6));
}

TEST_F(OverSsh, EditsArePendingOnTheHostUntilTheyAreSaved) {
    open(remote, "/g/g2", "Table");
    trigger("Allow editing");
    press(find<ui::TableGrid>(), Qt::Key_F2);
    enter(find("Cell editor"), "40");
    EXPECT_EQ(cell(0), "40");
    EXPECT_THAT(readDataset<double>(file, "/g/g2"), ElementsAre(2, 4, 6));
    trigger("Save");
    pressWhenShown("Save in a copy");
    settle();
    pressWhenShown("Save on the host");
    backToWindow();
    EXPECT_THAT(readDataset<double>(served / "run-edited.h5", "/g/g2"), ElementsAre(40, 4, 6));
    EXPECT_THAT(session().files(), ElementsAre(remote, "ssh://far" + (served / "run-edited.h5")));
}

TEST_F(OverSsh, AnExpressionRunsOnTheHostAndMayNotMixMachines) {
    open(file, "/g/g1", "Table");
    QLineEdit* path = find<QLineEdit>("Path");
    type(path, QString::fromStdString("={" + remote + "::/g/g2} * 2"));
    EXPECT_EQ(connections(), 0);
    window->viewArea().prefer(ui::ViewId::Table);
    press(path, Qt::Key_Return);
    EXPECT_EQ(cell(2), "12");
    enter(path, QString::fromStdString("={" + remote + "::/g/g2} + {" + file + "::/g/g1}"));
    EXPECT_THAT(labels(), HasSubstr("cannot use both"));

    open(remote, "/g/g2", "Table");
    ui::Form& form = window->showForm(ui::Operation::Compare);
    settle();
    enter(find("Reference", &form), QString::fromStdString(file + "::/g/g2"));
    EXPECT_THAT(form.problem().toStdString(), HasSubstr("cannot use both"));
}

TEST_F(OverSsh, AFileThatChangesThereIsReadAgain) {
    open(remote, "/g/g2", "Table");
    writeDataset<double>(createFile(served / "new.h5"), "/g/g2", {3}, {7, 8, 9});
    std::filesystem::rename(served / "new.h5", file);
    waitUntil([this] { return logText().find("has changed") != std::string::npos; });
    settle();
    EXPECT_EQ(cell(2), "9");
}

TEST_F(OverSsh, DisconnectAsksAboutAResultAndLeavesNoEngine) {
    open(remote, "/cube", "Table");
    sumFirstAxis();
    trigger("Find a command");
    enter(window->focusWidget(), "disconnect far");
    EXPECT_NE(tell("engines"), "0");
    pressWhenShown("Disconnect");
    backToWindow();
    EXPECT_THAT(session().files(), ElementsAre());
    waitUntil([this] { return tell("engines") == "0"; }, "the engine to end");

    open(remote, "/g/g2", "Table");
    EXPECT_EQ(cell(2), "6");
}

TEST_F(OverSsh, TheStateOfTheLastWindowAsksBeforeItConnects) {
    open(remote, "/cube", "Table");
    view().dimensions().step(2);
    settle();
    // The second window is closed with no answer.
    for (int start = 0; start < 2; ++start) {
        newWindow();
        window->reopen();
        settle();
        EXPECT_THAT(labels(), HasSubstr("reads files on far."));
    }
    EXPECT_EQ(connections(), 1);
    click(find("Connect", find("State notice")));
    EXPECT_EQ(cell(1, 2), "212");
}

TEST_F(OverSsh, NoPartOfAStateConnectsUnasked) {
    const std::string braces = "{" + remote + "::/g/g2}";
    const std::string local = R"({"file": ")" + file + R"(", "path": "/events"})";
    const auto openState = [&](int version, const std::string& keys) {
        std::ofstream(folder / "work.h5prism") << R"({"format": "h5prism state", "version": )" << version
                                               << R"(, "files": [)" << local << "], " << keys << '}';
        open(folder / "work.h5prism");
    };
    const std::vector<std::string> parts{
        R"("expressions": [{"name": "e", "expression": "=)" + braces + R"("}])",
        R"("panes": [{"source": {"expression": "=2 * )" + braces + R"("}}])",
        R"("panes": [{"source": {"difference": [)" + local + R"(, {"file": ")" + remote + R"("}]}}])",
        R"("panes": [{"source": )" + local + R"(, "view": {"filter": "id > )" + braces + R"("}}])",
    };
    for (const std::string& keys : parts) {
        openState(3, keys);
        EXPECT_THAT(labels(), HasSubstr("reads files on far.")) << keys;
        click(find("Open only the local files"));
        EXPECT_THAT(session().files(), ElementsAre(file));
    }
    // Before version 3 every name is local.
    openState(2, R"("panes": [{"source": {"file": ")" + remote + R"("}}])");
    EXPECT_THAT(labels(find("State notice")), HasSubstr("Cannot find"));
    EXPECT_EQ(connections(), 0);
}

TEST_F(OverSsh, AFigureNeedsLeaveToConnectAndWaitsForNoAnswer) {
    open(remote, "/cube", "Image");
    const QString state = QString::fromStdString(folder / "work.h5prism");
    ASSERT_TRUE(window->keeper().save(state.toStdString()));
    const auto draw = [&](const QStringList& more) {
        QProcess program;
        program.start(QApplication::applicationDirPath() + "/h5prism",
                      QStringList{state, "--figure", state + ".svg"} + more);
        waitUntil([&] { return program.state() == QProcess::NotRunning; }, "the figure");
        return program.exitCode() == 0 ? "drawn" : program.readAllStandardError().toStdString();
    };
    EXPECT_THAT(draw({}), HasSubstr("add --connect"));
    EXPECT_EQ(connections(), 1);
    EXPECT_EQ(draw({"--connect"}), "drawn");
    tell("passphrase word");
    EXPECT_THAT(draw({"--connect"}), HasSubstr("Nobody can answer far"));
}

TEST_F(OverSsh, RandomActionsLeaveMemoryAndDescriptorsFlat) {
    open(remote);
    soak(*window, served.path(), "ssh://far" + served.path().string());
    EXPECT_THAT(logText(), Not(HasSubstr("restarted")));
}

} // namespace
} // namespace h5prism::test
