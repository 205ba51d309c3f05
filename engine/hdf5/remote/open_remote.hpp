#pragma once

// Opening files by their URLs. A version that a server has named is trusted for a few seconds.

#include "engine/core/error.hpp"
#include "engine/hdf5/file/byte_source.hpp"

namespace h5prism::hdf5 {

/// The server has said that the file does not exist, or that we may not read it.
class RefusedByServer : public Error {
public:
    explicit RefusedByServer(const Error& error) : Error(error) {}
};

/// The file's current version, from the cache if it is there. Throws FileIo, InvalidArgument, NotSupported
/// or Cancelled.
[[nodiscard]] std::shared_ptr<const ByteSource> openRemote(const std::string& url);

/// A file that the remote one at `url` names, with its URL. Throws NotAllowed if that has another origin. If
/// the server fails, the file at `url` is broken too, so that the other does not pass for missing.
[[nodiscard]] std::pair<std::string, std::shared_ptr<const ByteSource>>
openRemoteBeside(const std::string& url, const std::string& name);

/// The last known version, without waiting. If it is old, this starts a check whose answer a later call uses.
[[nodiscard]] FileVersion knownRemoteVersion(const std::string& url);

/// The next opening asks the server, even if a running request still holds the file or an opening has just
/// failed.
void doubtRemoteVersion(const std::string& url);

/// The version of a file by its name, which may be a URL that has been opened.
[[nodiscard]] FileVersion versionByName(const std::string& name);

/// Throws what broke a remote file. Does nothing for any other source, or for null.
void requireIntact(const ByteSource* bytes);

/// Throws NotSupported for a URL.
void requireWritableName(const std::string& name);

/// From now on the URL has another version, even with the same bytes, so nothing cached is used for it.
void startNewGeneration(const std::string& url);

} // namespace h5prism::hdf5
