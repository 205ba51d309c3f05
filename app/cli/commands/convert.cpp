#include "engine/protocol/convert.hpp"

#include "app/cli/commands.hpp"

#include <fmt/format.h>

namespace h5prism::cli {
namespace {

std::string lossText(const protocol::Loss& loss) {
    if (loss.changed == 0) return "Nothing was lost.\n";
    const auto at = [](const char* words, const std::optional<Coordinates>& place) {
        return place ? words + formatCoordinates(*place) : "";
    };
    return formatTable(
        {{"Changed", fmt::format("{} of {} values", loss.changed, loss.values)},
         {"Clamped", fmt::format("{}{}", loss.clamped, at(", the first at ", loss.firstClamped))},
         {"Flushed to zero", std::to_string(loss.flushed)},
         {"Largest error", fmt::format("{:.6g}{}", loss.largestError, at(" at ", loss.worst))}});
}

void print(const Session& session, const protocol::ConvertReply& reply) {
    const protocol::Loss& loss = reply.loss;
    if (!session.json()) return Session::printText(toText(reply.computed) + lossText(loss));
    Session::printJson(toJson(reply.computed)
                           .set("stored_bytes", reply.storedBytes)
                           .set("loss", Json::object({{"values", loss.values},
                                                      {"changed", loss.changed},
                                                      {"clamped", loss.clamped},
                                                      {"flushed", loss.flushed},
                                                      {"largest_error", loss.largestError},
                                                      {"worst", loss.worst},
                                                      {"first_clamped", loss.firstClamped}})));
}

Exit convert(Session& session, const protocol::ConvertRequest& request) {
    print(session, session.run(request));
    return Exit::Done;
}

const Command kConvert(convert);

} // namespace
} // namespace h5prism::cli
