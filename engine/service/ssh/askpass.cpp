#include "engine/service/ssh/askpass.hpp"

#include "engine/service/channel.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdlib>

namespace h5prism::service {
namespace {

using Kind = protocol::HostPrompt::Kind;

constexpr const char* kSocketVariable = "H5PRISM_ASKPASS";
constexpr std::size_t kLongestText = 8192;

/// Binds or connects to an abstract socket, which leaves no file behind. Any user can reach it, so both ends
/// check who the other is.
int reach(int (*bindOrConnect)(int, const sockaddr*, socklen_t), int socket, const std::string& name) {
    sockaddr_un address{AF_UNIX, {}};
    ("h5prism-" + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
    return bindOrConnect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

bool leadsToThisUser(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/// Empty at the end of the stream, or if a socket that does not block has nothing yet.
std::string receivePacket(int socket) {
    std::string packet(kLongestText, '\0');
    const ssize_t count = recv(socket, packet.data(), packet.size(), 0);
    packet.resize(count > 0 ? count : 0);
    return packet;
}

Kind kindOf(const std::string& prompt) {
    const char* const hint = std::getenv("SSH_ASKPASS_PROMPT");
    if (hint != nullptr) return std::string_view(hint) == "none" ? Kind::Notice : Kind::YesOrNo;
    // The question about a new host's key comes with no hint.
    return prompt.find("(yes/no") != std::string::npos ? Kind::YesOrNo : Kind::Secret;
}

} // namespace

Askpass::Askpass() : listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    if (!listener_ || reach(bind, listener_.get(), name_) != 0 || listen(listener_.get(), SOMAXCONN) != 0)
        throw systemError(Status::FileIo, "Cannot listen for the questions of ssh");
}

void Askpass::setEnvironment(int enginePid) const {
    setenv("SSH_ASKPASS", ("/proc/" + std::to_string(enginePid) + "/exe").c_str(), 1);
    setenv("SSH_ASKPASS_REQUIRE", "force", 1);
    setenv(kSocketVariable, name_.c_str(), 1);
}

void Askpass::watch(std::vector<pollfd>& watched) const {
    watched.push_back({asker_ ? asker_.get() : listener_.get(), POLLIN, 0});
}

std::optional<protocol::HostPrompt> Askpass::nextPrompt() {
    if (!asker_) {
        asker_ = FileDescriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (!asker_ || !leadsToThisUser(asker_.get())) hangUp();
    }
    const std::string packet = asker_ ? receivePacket(asker_.get()) : std::string();
    if (packet.empty()) return std::nullopt;
    return protocol::HostPrompt{{}, static_cast<Kind>(packet.front()), packet.substr(1)};
}

bool Askpass::wasWithdrawn() {
    char next = 0;
    if (!asker_ || recv(asker_.get(), &next, 1, MSG_PEEK) != 0) return false;
    hangUp();
    return true;
}

void Askpass::answer(const std::string& text) {
    const std::string line = text + '\n';
    if (asker_) send(asker_.get(), line.data(), line.size(), MSG_NOSIGNAL);
    hangUp();
}

void Askpass::hangUp() {
    if (asker_) shutdown(asker_.get(), SHUT_RDWR); // A worker that was forked meanwhile holds it too.
    asker_ = {};
}

bool isAskpass() { return std::getenv(kSocketVariable) != nullptr; }

bool runAskpass(const std::string& prompt) {
    const char* const name = std::getenv(kSocketVariable);
    const FileDescriptor engine(socket(AF_UNIX, SOCK_SEQPACKET, 0));
    if (name == nullptr || reach(connect, engine.get(), name) != 0 || !leadsToThisUser(engine.get()))
        return false;
    if (!writeAll(engine.get(), static_cast<char>(kindOf(prompt)) + prompt)) return false;
    const std::string answer = receivePacket(engine.get());
    return !answer.empty() && writeAll(STDOUT_FILENO, answer);
}

} // namespace h5prism::service
