#pragma once

#include "engine/core/error.hpp"

#include <gtest/gtest.h>

#include <string_view>

namespace h5prism::test {

/// EXPECT_TRUE(failsWith(Status::NoSuchName, "/missing", [&] { ... }))
template <class Call>
testing::AssertionResult failsWith(Status status, std::string_view messagePart, const Call& call) {
    try {
        static_cast<void>(call());
    } catch (const Error& error) {
        if (error.status() == status &&
            std::string_view(error.what()).find(messagePart) != std::string_view::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "it failed with " << statusName(error.status()) << ": " << error.what();
    }
    return testing::AssertionFailure() << "it did not fail";
}

/// EXPECT_TRUE(failsWith(Status::AlreadyExists, Remedy::Replace, [&] { ... }))
template <class Call>
testing::AssertionResult failsWith(Status status, Remedy remedy, const Call& call) {
    return failsWith(status, "", [&] {
        try {
            static_cast<void>(call());
        } catch (const Error& error) {
            EXPECT_EQ(error.remedy(), remedy) << error.what();
            throw;
        }
    });
}

} // namespace h5prism::test
