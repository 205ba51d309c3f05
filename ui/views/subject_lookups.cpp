#include "ui/views/subject_lookups.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"

#include <algorithm>

namespace h5prism::ui {

SubjectLookups::SubjectLookups(Session& session, std::function<void()> onChanged)
    : session_(session), onChanged_(std::move(onChanged)) {
    connect(&session_, &Session::choicesChanged, this, [this] {
        for (Lookup& lookup : lookups_) ask(lookup);
    });
    connect(&session_, &Session::fileChanged, this, [this](const std::string& file) {
        for (Lookup& lookup : lookups_) {
            if (namesFile(lookup.source, file)) ask(lookup);
        }
    });
}

void SubjectLookups::keep(const std::vector<Source>& sources) {
    std::erase_if(lookups_,
                  [&](const Lookup& lookup) { return std::ranges::count(sources, lookup.source) == 0; });
    for (const Source& source : sources) {
        if (std::ranges::count(lookups_, source, &Lookup::source) == 0)
            ask(lookups_.emplace_back(Lookup{source}));
    }
}

void SubjectLookups::add(const Subject& subject) {
    std::erase_if(lookups_, [&](const Lookup& lookup) { return lookup.source == subject.source; });
    lookups_.push_back({subject.source, subject});
}

const Subject* SubjectLookups::find(const Source& source) const {
    const auto found = std::ranges::find(lookups_, source, &Lookup::source);
    return found != lookups_.end() && found->subject ? &*found->subject : nullptr;
}

bool SubjectLookups::isBusy() const {
    return std::ranges::any_of(lookups_, [](const Lookup& lookup) { return lookup.ticket.pending(); });
}

void SubjectLookups::ask(Lookup& lookup) {
    const Source source = session_.withChoices(lookup.source);
    const auto onOutcome = [this, &lookup, source](Outcome<protocol::Description> outcome) {
        lookup.subject.reset();
        if (outcome) lookup.subject = session_.subjectOf(source, std::move(*outcome.reply));
        onChanged_();
    };
    lookup.ticket = session_.engine().send(protocol::DescribeRequest{source}, onOutcome);
}

} // namespace h5prism::ui
