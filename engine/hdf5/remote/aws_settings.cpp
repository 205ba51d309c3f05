#include "engine/hdf5/remote/aws_settings.hpp"

#include "engine/core/error.hpp"
#include "engine/core/lower_case.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

namespace h5prism::hdf5 {
namespace {

/// A setting that is indented below another is named as "s3.endpoint_url".
using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

std::string trimmed(const std::string& text) {
    constexpr const char* kSpace = " \t\r";
    const std::size_t first = text.find_first_not_of(kSpace);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

/// A profile's name may stand in quotes, and the AWS command line writes one that has a space that way.
std::string sectionName(const std::string& heading) {
    for (const std::string kind : {"profile ", "services "}) {
        if (!heading.starts_with(kind)) continue;
        const std::string name = trimmed(heading.substr(kind.size()));
        const bool isQuoted =
            name.size() > 1 && name.find_first_of("'\"") == 0 && name.back() == name.front();
        return kind + (isQuoted ? name.substr(1, name.size() - 2) : name);
    }
    return heading;
}

std::string firstOf(std::initializer_list<std::string> choices) {
    const auto* const found = std::ranges::find_if_not(choices, &std::string::empty);
    return found != choices.end() ? *found : "";
}

Sections readSharedFile(const char* variableName, const std::string& usualPath) {
    std::string path = firstOf({variable(variableName), usualPath});
    if (path.starts_with("~/")) path = variable("HOME") + path.substr(1);
    std::ifstream file(path);
    Sections sections;
    Section* section = nullptr;
    std::string parent;
    std::size_t parentIndent = 0;
    for (std::string line; std::getline(file, line);) {
        const std::size_t indent = line.find_first_not_of(" \t");
        line = trimmed(line.substr(0, std::min(line.find(" #"), line.find(" ;"))));
        if (line.starts_with('[')) {
            section = &sections[sectionName(trimmed(line.substr(1, line.find(']') - 1)))];
            parent.clear();
        }
        const std::size_t equals = line.find('=');
        if (section == nullptr || equals == std::string::npos || line.find_first_of("#;[") == 0) continue;
        const std::string name = inLowerCase(trimmed(line.substr(0, equals)));
        const std::string value = trimmed(line.substr(equals + 1));
        if (indent <= parentIndent) parent.clear();
        (*section)[parent + name] = value;
        if (value.empty() && parent.empty()) {
            parent = name + '.';
            parentIndent = indent;
        }
    }
    return sections;
}

} // namespace

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

AwsSettings AwsSettings::read() {
    Sections config = readSharedFile("AWS_CONFIG_FILE", "~/.aws/config");
    Sections credentials = readSharedFile("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    const std::string name = firstOf({variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default"});
    const std::string heading = "profile " + name;
    if (name != "default" && !credentials.contains(name) && !config.contains(heading))
        throw Error(Status::InvalidArgument,
                    "The AWS profile '" + name + "' is not in the AWS config or credentials file");
    Section& configured = config[heading];
    if (name == "default") configured.merge(config[name]);
    // A token is valid only with its own keys, so all three come from one file.
    Section keys = credentials[name].contains("aws_access_key_id") ? credentials[name] : configured;
    Section profile = credentials[name];
    profile.merge(configured);

    AwsSettings settings;
    const bool areKeysInVariables = !variable("AWS_ACCESS_KEY_ID").empty();
    const auto key = [&](const char* variableName) {
        return areKeysInVariables ? variable(variableName) : keys[inLowerCase(variableName)];
    };
    settings.keyId = key("AWS_ACCESS_KEY_ID");
    settings.secretKey = key("AWS_SECRET_ACCESS_KEY");
    settings.sessionToken = key("AWS_SESSION_TOKEN");
    if (settings.keyId.empty() != settings.secretKey.empty())
        throw Error(Status::InvalidArgument, "An AWS access key needs both its ID and its secret");

    settings.region =
        firstOf({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
    settings.caBundle = firstOf({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});
    settings.addressingStyle = profile["s3.addressing_style"];
    const std::string ignoresEndpoints = firstOf(
        {variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), profile["ignore_configured_endpoint_urls"]});
    if (inLowerCase(ignoresEndpoints) != "true") {
        settings.endpoint =
            firstOf({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"),
                     config["services " + profile["services"]]["s3.endpoint_url"], profile["endpoint_url"]});
    }
    return settings;
}

} // namespace h5prism::hdf5
