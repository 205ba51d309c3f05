#pragma once

// Keeps the passwords and signed queries of the command line out of the output. Other URLs in it are values
// from a file, and stay as they are.

#include <span>
#include <string>
#include <string_view>

namespace h5prism::cli {

void noteSecretsIn(std::span<const std::string> words);
[[nodiscard]] std::string withoutNotedSecrets(std::string_view output);

} // namespace h5prism::cli
