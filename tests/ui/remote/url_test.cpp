#include "engine/core/expression_text.hpp"
#include "tests/ui/remote/remote_fixture.hpp"
#include "tests/ui/sample_file.hpp"
#include "tests/ui/soak.hpp"
#include "ui/forms/form.hpp"
#include "ui/session/file_names.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/tree/tree_model.hpp"

#include <QAbstractItemView>
#include <QApplication>
#include <QClipboard>
#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <stdexcept>
#include <thread>

namespace h5prism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A socket that listens on a free port of loopback.
struct Listener {
    Listener() {
        sockaddr_in address{
            .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
        socklen_t size = sizeof(address);
        auto* place = reinterpret_cast<sockaddr*>(&address);
        if (bind(id, place, size) != 0 || listen(id, 16) != 0 || getsockname(id, place, &size) != 0)
            throw std::runtime_error("Cannot listen on loopback");
        url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    }
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() { close(id); }

    int id = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::string url;
};

/// Answers every request with 503 while it is down, and afterwards sends it on to `target`.
class Gateway {
public:
    explicit Gateway(const std::string& target) : thread_([this, target] { serve(target); }) {}
    ~Gateway() {
        shutdown(listener.id, SHUT_RDWR); // Ends the wait in accept4.
        thread_.join();
    }

    Listener listener;
    std::atomic<bool> isDown = true;

private:
    void serve(const std::string& target) const {
        for (int client = 0; (client = accept4(listener.id, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
            std::string request;
            for (char next = 0; !request.ends_with("\r\n\r\n") && read(client, &next, 1) == 1;)
                request += next;
            // A pause that long is not waited for, so the engine gives up at once.
            const std::string status = isDown ? "503 Service Unavailable\r\nRetry-After: 3600"
                                              : "307 Temporary Redirect\r\nLocation: " + target;
            const std::string answer =
                "HTTP/1.1 " + status + "\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
            send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
            close(client);
        }
    }

    std::thread thread_;
};

class AtAUrl : public RemoteTest {
protected:
    void start(const QStringList& options = {}) {
        facts = startServers("web_servers.py", QStringList{QString::fromStdString(served.path())} + options);
        setVariable("no_proxy", "127.0.0.1");
        setVariable("CURL_CA_BUNDLE", facts.value("certificate").toString().toUtf8());
        url = facts.value("https").toString().toStdString() + "/run.h5";
        newWindow();
    }

    /// Every text of every widget and list, in sight or not.
    [[nodiscard]] std::string allTexts() const {
        QString texts = window->windowTitle();
        for (const QWidget* widget : window->findChildren<QWidget*>()) {
            for (const char* property : {"text", "toolTip", "accessibleName", "plainText"})
                texts += widget->property(property).toString() + '\n';
            const auto* list = qobject_cast<const QAbstractItemView*>(widget);
            const QAbstractItemModel* model = list ? list->model() : nullptr;
            for (int row = 0; model && row < model->rowCount(); ++row) {
                for (int column = 0; column < model->columnCount(); ++column) {
                    for (const int role : {Qt::DisplayRole, Qt::ToolTipRole})
                        texts += model->index(row, column).data(role).toString() + '\n';
                }
            }
        }
        return texts.toStdString() + logText();
    }

    QJsonObject facts;
    std::string url;
};

TEST(PublicNames, TellApartUrlsThatDifferOnlyInTheirSecrets) {
    const std::string first = ui::absoluteName("https://me:word@server.invalid/get?id=1");
    const std::string second = ui::absoluteName("https://server.invalid/get?id=2");
    EXPECT_EQ(first, "https://server.invalid/get");
    EXPECT_EQ(second, "https://server.invalid/get#2");
    // As from a saved state. It must not become the name of another file.
    EXPECT_EQ(ui::publicName("https://server.invalid/other#2"), "https://server.invalid/other#2");
    EXPECT_EQ(ui::publicName("https://server.invalid/third?token=a#2"), "https://server.invalid/third");
    EXPECT_EQ(ui::absoluteName(second), second);
    EXPECT_EQ(ui::secretName(first), "https://me:word@server.invalid/get?id=1");
    EXPECT_EQ(ui::secretName(second), "https://server.invalid/get?id=2");
    EXPECT_EQ(ui::absoluteName("ssh://me:word@host.invalid:22/a?b"), "ssh://me@host.invalid:22/a?b");
}

TEST(PublicNames, ReplaceTheUrlsInConditionsButNotThoseInNamesOrQuotes) {
    const std::string secret = "{https://server.invalid/mask.h5?sig=1::/m}";
    const std::string bare = "{https://server.invalid/mask.h5::/m}";
    EXPECT_EQ(ui::withPublicNames(secret + " > 0 and link != '" + secret + "'"),
              bare + " > 0 and link != '" + secret + "'");

    const auto filtered = [](const std::string& mask) {
        return Source{"/run.h5", "/it's {https://server.invalid/a?b}[where " + mask + " > 0]"};
    };
    Source expression{{}, '=' + asOperand(filtered(secret))};
    ui::renameUrls(expression, ui::publicName);
    EXPECT_EQ(expression.path, '=' + asOperand(filtered(bare)));
    ui::renameUrls(expression, ui::secretName);
    EXPECT_EQ(expression.path, '=' + asOperand(filtered(secret)));
}

TEST_F(AtAUrl, ASignatureInAFilterIsNotSavedAndItsStateAsks) {
    start({"--s3"});
    const std::string link = facts.value("signed").toObject().value("run.h5").toString().toStdString();
    const std::string condition = "{" + link + "::/g/g2} > 5";
    const std::string work = folder / "work.h5prism";
    const auto expectOneRowAndNoSecret = [&] {
        EXPECT_EQ(cell(0), "3") << labels();
        ASSERT_TRUE(window->keeper().save(work));
        EXPECT_THAT(contents(work), HasSubstr("/run.h5::/g/g2} > 5"));
        EXPECT_THAT(contents(work) + allTexts(), Not(HasSubstr("X-Amz")));
    };
    open(file, "/g/g1", "Table");
    enter(find("Path"), QString::fromStdString(file + "::/g/g1[where " + condition + ']'));
    expectOneRowAndNoSecret();
    open(file, "/g/g1", "Table");
    enter(find("Filter rows"), QString::fromStdString(condition));
    expectOneRowAndNoSecret();

    newWindow();
    window->open({{work}});
    settle();
    EXPECT_THAT(labels(), HasSubstr("The saved state reads files on"));
    EXPECT_EQ(session().subject(), nullptr);
}

TEST_F(AtAUrl, AFileOpensFromTheDialogThePathBarAndADrop) {
    for (const char* name : {"typed.h5", "dropped one.h5"}) std::filesystem::copy_file(file, served / name);
    start();
    window->viewArea().prefer(ui::ViewId::Table);
    trigger("Connect");
    enter(find("Address"), QString::fromStdString(url + "::/g/g2"));
    window->activateWindow();
    EXPECT_EQ(cell(2), "6");

    const std::string base = ui::folderOf(url);
    enter(find("Path"), QString::fromStdString(base + "typed.h5"));
    QMimeData data;
    data.setUrls({QUrl(QString::fromStdString(base + "dropped one.h5"))});
    QDragEnterEvent entering({1, 1}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent dropping({1, 1}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(window.get(), &entering);
    QApplication::sendEvent(window.get(), &dropping);
    settle();
    EXPECT_THAT(session().files(), ElementsAre(url, base + "typed.h5", base + "dropped%20one.h5"));
    EXPECT_NE(session().subject(), nullptr) << labels();
}

TEST_F(AtAUrl, AReplacedFileIsReadAgain) {
    start();
    open(url, "/g/g2", "Table");
    EXPECT_EQ(cell(2), "6");
    writeDataset<double>(createFile(served / "new.h5"), "/g/g2", {3}, {7, 8, 9});
    std::filesystem::rename(served / "new.h5", file);
    trigger("Reload");
    EXPECT_EQ(cell(2), "9");
}

TEST_F(AtAUrl, ASilentServerHoldsUpNoLocalFileAndCanBeCancelled) {
    start();
    // The system accepts its connections, and nobody answers them.
    const Listener silent;
    const std::string stalled = silent.url + "/run.h5";
    window->open({{stalled}});
    pressWhenShown("Cancel");
    EXPECT_THAT(labels(), HasSubstr("Cancelled"));

    window->viewArea().prefer(ui::ViewId::Table);
    window->open({{file, "/g/g2"}});
    waitUntil([this] { return session().subject() && window->viewArea().current()->isDrawn(); });
    EXPECT_EQ(cell(2), "6");
    EXPECT_TRUE(session().engine().busy());
}

TEST_F(AtAUrl, AnUnavailableServerIsNamedAndReadOnceItRecovers) {
    start();
    Gateway gateway(facts.value("http").toString().toStdString() + "/run.h5");
    const std::string address = gateway.listener.url + "/run.h5";
    open(address, "/g/g2", "Table");
    EXPECT_THAT(logText(), testing::ContainsRegex("Cannot read " + address + ": [^\n]*503"));
    EXPECT_THAT(labels(), HasSubstr("503"));

    open(file, "/g/g1", "Table");
    EXPECT_EQ(cell(2), "3");

    open(address, "/g/g2", "Table");
    gateway.isDown = false;
    pressWhenShown("Try again");
    waitUntil([this] { return session().subject() != nullptr; }, "the file to open");
    settle();
    EXPECT_THAT((std::vector{cell(0), cell(1), cell(2)}), ElementsAre("2", "4", "6"));
    EXPECT_THAT(logText(), Not(HasSubstr("restarted")));
}

TEST_F(AtAUrl, S3TakesTheUsersKeyAndNamesARefusal) {
    start({"--s3"});
    open("s3://data/run.h5", "/cube", "Table");
    EXPECT_EQ(window->windowTitle(), "run.h5 on s3://data — h5prism");
    sumFirstAxis();
    EXPECT_EQ(cell(1, 2), "336");
    trigger("Save result");
    chooseFile(folder / "sum.h5");

    setVariable("AWS_SECRET_ACCESS_KEY", "a-wrong-secret");
    newWindow();
    open("s3://data/run.h5", "/cube");
    EXPECT_THAT(labels(), HasSubstr("403"));
    EXPECT_THAT(allTexts(), Not(HasSubstr("a-wrong-secret")));
}

TEST_F(AtAUrl, ASignatureReachesTheServerAndNothingElse) {
    start({"--s3"});
    const std::string link = facts.value("signed").toObject().value("run.h5").toString().toStdString();
    const std::string bare = link.substr(0, link.find('?'));
    open(bare, "/cube", "Table");
    EXPECT_THAT(labels(), HasSubstr("403"));
    open(link, "/cube", "Image");
    EXPECT_THAT(session().files(), ElementsAre(bare));
    EXPECT_TRUE(window->tree().locate({bare, "/cube"}).isValid());

    std::string seen;
    for (const ui::Panel panel :
         {ui::Panel::Inspector, ui::Panel::Statistics, ui::Panel::Devices, ui::Panel::Log}) {
        window->showPanel(panel);
        settle();
        seen += allTexts();
    }
    sumFirstAxis();
    EXPECT_EQ(cell(1, 2), "336");
    seen += allTexts() + contents(session().subject()->source.file);
    open(link, "/missing");
    seen += allTexts();
    window->viewArea().prefer(ui::ViewId::Table);
    enter(find("Path"), QString::fromStdString("={" + link + "::/g/g2} * 2"));
    EXPECT_EQ(cell(2), "12");
    trigger("Copy path");
    ASSERT_TRUE(window->keeper().save(folder / "work.h5prism"));
    seen += allTexts() + QApplication::clipboard()->text().toStdString() + contents(folder / "work.h5prism");
    trigger("Save result");
    chooseFile(folder / "values.h5");
    window->keeper().remember();
    window.reset();
    seen += contents(folder / "values.h5") + contents(settingsFile);

    EXPECT_NE(contents(settingsFile).find(bare), std::string::npos);
    const std::size_t leak = seen.find("X-Amz");
    EXPECT_EQ(leak, std::string::npos) << seen.substr(leak - 200, 400);
}

TEST_F(AtAUrl, RandomActionsLeaveMemoryAndDescriptorsFlat) {
    start();
    soak(*window, served.path(), facts.value("https").toString().toStdString());
    EXPECT_THAT(logText(), Not(HasSubstr("restarted")));
}

} // namespace
} // namespace h5prism::test
