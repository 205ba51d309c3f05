#include "engine/core/current_job.hpp"

#include <utility>

namespace h5prism {
namespace {

thread_local const Job* current = nullptr;

} // namespace

CurrentJob::CurrentJob(const Job& job) : before_(std::exchange(current, &job)) {}

CurrentJob::~CurrentJob() { current = before_; }

const Job& CurrentJob::get() {
    static const Job kDefault;
    return current != nullptr ? *current : kDefault;
}

} // namespace h5prism
