// These tests only compare strings. They contact no server.

#include "engine/core/source.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/remote/address.hpp"
#include "tests/support/temp_folder.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

namespace h5prism::hdf5 {
namespace {

TEST(Urls, KeepTheirAddressAndQueryInASource) {
    EXPECT_EQ(Source::parse("http://[::1]:80/f.h5?a[0]=1::/x[::2]"),
              (Source{"http://[::1]:80/f.h5?a[0]=1", "/x[::2]"}));
    EXPECT_EQ(Source::parse("https://h/x.npy?sig=1[::2]"), (Source{"https://h/x.npy?sig=1", "/[::2]"}));
    EXPECT_EQ(Source::parse("s3://b/what?.npy[1]"), (Source{"s3://b/what?.npy", "/[1]"}));
}

TEST(Urls, LoseTheirSecretsInAnyText) {
    EXPECT_EQ(withoutSecrets("https://u:p@[::1]/a b.h5?X=1&versionId=3::/x"),
              "https://[::1]/a b.h5?versionId=3::/x");
    EXPECT_EQ(withoutSecrets("={http://h/a?s=1::/x} + raw({HTTP://h/b?s=2}, 'u1')"),
              "={http://h/a::/x} + raw({HTTP://h/b}, 'u1')");
    EXPECT_EQ(withoutSecrets("Cannot read http://h/a and http://h/b?t=1: no"),
              "Cannot read http://h/a and http://h/b: no");
    EXPECT_EQ(withoutSecrets("s3://id:se/cret@b/k http://h:80/a@b"), "s3://b/k http://h:80/a@b");
    EXPECT_EQ(withoutSecrets("what?.h5 s3://b/what?.h5"), "what?.h5 s3://b/what?.h5");
}

TEST(Urls, LeadOnlyToTheirOwnOrigin) {
    EXPECT_EQ(urlBeside("https://h/a/m.h5?sig=1", "../d 1?.h5"), "https://h/d%201%3F.h5");
    EXPECT_EQ(urlBeside("https://h/a/m.h5", "/data/d.h5"), "https://h/a/d.h5");
    EXPECT_EQ(urlBeside("https://h/m.h5", "https://H:443/d.h5"), "https://h/d.h5");
    EXPECT_EQ(urlBeside("s3://b/m.h5", "s3://b/../c/d.h5"), "s3://b/c/d.h5");
    for (const char* const name :
         {"http://h/d.h5", "https://h:1/d.h5", "https://h@other/d.h5", "s3://h/d.h5"})
        EXPECT_EQ(urlBeside("https://h/m.h5", name), std::nullopt) << name;
}

TEST(S3Address, IsAmazonsUnlessAnEndpointIsGiven) {
    AwsSettings settings;
    settings.region.assign("eu-west-2");
    EXPECT_EQ(s3Address("s3://data/a b+.h5", settings),
              "https://data.s3.eu-west-2.amazonaws.com/a%20b%2B.h5");
    EXPECT_EQ(s3Address("s3://my.data/f.h5", settings), "https://s3.eu-west-2.amazonaws.com/my.data/f.h5");
    settings.region.assign("cn-north-1");
    EXPECT_EQ(s3Address("s3://data/f.h5", settings), "https://data.s3.cn-north-1.amazonaws.com.cn/f.h5");
    settings.region.assign("eusc-de-east-1");
    EXPECT_EQ(s3Address("s3://data/f.h5", settings), "https://data.s3.eusc-de-east-1.amazonaws.eu/f.h5");
    settings.endpoint.assign("https://store.example/base/");
    EXPECT_EQ(s3Address("s3://data/f.h5", settings), "https://store.example/base/data/f.h5");
    settings.addressingStyle.assign("virtual");
    EXPECT_EQ(s3Address("s3://data/f.h5", settings), "https://data.store.example/base/f.h5");
}

TEST(S3Address, HasTheBucketInItsPathIfNoHostNameCanHoldIt) {
    AwsSettings settings;
    settings.addressingStyle.assign("virtual");
    settings.endpoint.assign("http://127.0.0.1:9000");
    EXPECT_EQ(s3Address("s3://data/f.h5", settings), "http://127.0.0.1:9000/data/f.h5");
    settings.endpoint.assign("https://store.example");
    EXPECT_EQ(s3Address("s3://my.data/f.h5", settings), "https://store.example/my.data/f.h5");
    settings.endpoint.assign("http://store.example");
    EXPECT_EQ(s3Address("s3://my.data/f.h5", settings), "http://my.data.store.example/f.h5");
}

TEST(AwsSettings, ReadAQuotedProfileAndTakeAllKeysFromOneFile) {
    const test::TempFolder folder;
    std::ofstream(folder / "config") << "[profile 'my lab']\nregion = eu-north-1\naws_access_key_id = old\n"
                                        "aws_secret_access_key = old\naws_session_token = old\n";
    for (const char* const name : {"AWS_ACCESS_KEY_ID", "AWS_REGION", "AWS_DEFAULT_REGION"}) unsetenv(name);
    setenv("AWS_CONFIG_FILE", (folder / "config").c_str(), 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", (folder / "credentials").c_str(), 1);
    setenv("AWS_PROFILE", "my lab", 1);
    EXPECT_EQ(AwsSettings::read().sessionToken, "old");
    std::ofstream(folder / "credentials")
        << "[my lab]\naws_access_key_id = id\naws_secret_access_key = new\n";
    const AwsSettings settings = AwsSettings::read();
    EXPECT_EQ(settings.region, "eu-north-1");
    EXPECT_EQ(settings.secretKey, "new");
    EXPECT_EQ(settings.sessionToken, "");
}

TEST(AwsSettings, TakeTheMostSpecificEndpoint) {
    const test::TempFolder folder;
    std::ofstream(folder / "config")
        << "[profile lab]\nservices = own\nendpoint_url = http://profile.example\n"
           "s3 =\n  addressing_style = path\nregion = eu-north-1\n"
           "[services own]\ns3 =\n  endpoint_url = http://service.example\n";
    for (const char* const name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION",
                                   "AWS_DEFAULT_REGION", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"})
        unsetenv(name);
    setenv("AWS_CONFIG_FILE", (folder / "config").c_str(), 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", (folder / "absent").c_str(), 1);
    setenv("AWS_PROFILE", "lab", 1);
    EXPECT_EQ(AwsSettings::read().endpoint, "http://service.example");
    EXPECT_EQ(AwsSettings::read().addressingStyle, "path");
    EXPECT_EQ(AwsSettings::read().region, "eu-north-1");
    setenv("AWS_ENDPOINT_URL", "http://all.example", 1);
    EXPECT_EQ(AwsSettings::read().endpoint, "http://all.example");
    setenv("AWS_ENDPOINT_URL_S3", "http://s3.example", 1);
    EXPECT_EQ(AwsSettings::read().endpoint, "http://s3.example");
}

} // namespace
} // namespace h5prism::hdf5
