#include "engine/hdf5/remote/network.hpp"

#include "engine/hdf5/remote/exchange.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <list>
#include <map>
#include <thread>
#include <vector>

namespace h5prism::hdf5 {

class Network {
public:
    /// It is made when it is first needed, and anew after a fork, which leaves its thread behind. It is never
    /// destroyed, as transfers may be in flight when the program ends.
    static Network& ofProcess() {
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        if (current == nullptr || current->process_ != getpid()) current = new Network;
        return *current;
    }

    std::shared_ptr<const Transfer> start(std::shared_ptr<Transfer> transfer) {
        {
            const std::scoped_lock lock(mutex_);
            submitted_.push_back(transfer);
        }
        curl().multi_wakeup(multi_);
        Transfer* const address = transfer.get();
        return {address, [owner = std::move(transfer)](Transfer* /*same*/) mutable {
                    owner->isAbandoned_ = true;
                    owner.reset();
                }};
    }

private:
    static constexpr double kMostRequests = 64;

    struct Server {
        int running = 0;
        /// It halves when the server throttles, and grows back slowly.
        double allowed = kMostRequests;
    };
    struct Running {
        std::shared_ptr<Transfer> transfer;
        std::unique_ptr<Exchange> exchange;
    };

    Network() : multi_(curl().multi_init()) {
        if (multi_ == nullptr)
            throw Error(Status::AllocationFailed, "libcurl has no memory for its connections");
        (curl().multi_setopt)(multi_, CURLMOPT_MAXCONNECTS, 2 * static_cast<long>(kMostRequests));
        thread_ = std::thread([this] { run(); });
        // The TLS library frees its state when the program ends, and this handler runs before that.
        std::atexit([] {
            if (current->process_ != getpid() || current->isEnding_.exchange(true)) return;
            curl().multi_wakeup(current->multi_);
            current->thread_.join();
        });
    }

    void run() {
        constexpr int kBusyMilliseconds = 20;
        constexpr int kIdleMilliseconds = 3'600'000;
        sigset_t signals;
        sigfillset(&signals); // They are for the program's own threads, and TLS may raise SIGPIPE.
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
        while (!isEnding_) {
            int count = 0;
            curl().multi_perform(multi_, &count);
            while (const CURLMsg* const message = curl().multi_info_read(multi_, &count))
                conclude(message->easy_handle, message->data.result);
            dropAbandoned();
            startWhatIsDue();
            const bool isIdle = waiting_.empty() && running_.empty();
            curl().multi_poll(multi_, nullptr, 0, isIdle ? kIdleMilliseconds : kBusyMilliseconds, nullptr);
        }
    }

    Running remove(CURL* handle) {
        curl().multi_remove_handle(multi_, handle);
        Running removed = std::move(running_.extract(handle).mapped());
        --serverOf(*removed.transfer).running;
        return removed;
    }

    void conclude(CURL* handle, CURLcode result) {
        const auto [transfer, exchange] = remove(handle);
        Server& server = serverOf(*transfer);
        try {
            const Exchange::Outcome outcome = exchange->conclude(result);
            if (outcome == Exchange::Outcome::Throttled) server.allowed = std::max(server.allowed / 2, 1.0);
            if (outcome != Exchange::Outcome::Complete) return waiting_.push_front(transfer);
            server.allowed = std::min(server.allowed + 1 / server.allowed, kMostRequests);
            transfer->finish(std::nullopt);
        } catch (...) {
            transfer->finish(currentError());
        }
    }

    void dropAbandoned() {
        for (auto next = running_.begin(); next != running_.end();) {
            const auto& [handle, running] = *next++;
            if (running.transfer->isAbandoned_) remove(handle);
        }
        waiting_.remove_if([](const auto& transfer) { return transfer->isAbandoned_.load(); });
    }

    void startWhatIsDue() {
        {
            const std::scoped_lock lock(mutex_);
            waiting_.splice(waiting_.end(), submitted_);
        }
        const auto now = Transfer::Clock::now();
        waiting_.remove_if([&](const std::shared_ptr<Transfer>& transfer) {
            Server& server = serverOf(*transfer);
            // Transfers that a thread waits for get twice the limit, so that the read-ahead of one stalled
            // file cannot block them.
            if (now < transfer->notBefore_ ||
                server.running >= server.allowed * (transfer->isAwaited_ ? 2 : 1))
                return false;
            try {
                auto exchange = std::make_unique<Exchange>(*transfer);
                CURL* const handle = exchange->handle();
                if (curl().multi_add_handle(multi_, handle) != CURLM_OK)
                    throw Error(Status::AllocationFailed, "libcurl cannot start a request");
                running_.emplace(handle, Running{transfer, std::move(exchange)});
                ++server.running;
            } catch (...) {
                transfer->finish(currentError());
            }
            return true;
        });
    }

    Server& serverOf(const Transfer& transfer) { return servers_[transfer.route_->origin]; }

    static inline Network* current = nullptr;

    const pid_t process_ = getpid();
    CURLM* const multi_;
    std::thread thread_;
    std::atomic<bool> isEnding_ = false;
    std::mutex mutex_;
    std::list<std::shared_ptr<Transfer>> submitted_;
    // Only the network's thread uses these.
    std::list<std::shared_ptr<Transfer>> waiting_;
    std::map<CURL*, Running> running_;
    std::map<std::string, Server> servers_;
};

std::shared_ptr<const Transfer> startTransfer(std::shared_ptr<Transfer> transfer) {
    return Network::ofProcess().start(std::move(transfer));
}

} // namespace h5prism::hdf5
