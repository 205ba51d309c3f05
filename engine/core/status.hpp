#pragma once

#include <cstdint>
#include <string_view>

namespace h5prism {

/// What kind of thing went wrong. Code branches on this; people read the error's message.
enum class Status : std::uint8_t {
    Ok,
    InvalidArgument,
    InvalidDataset,
    NoSuchName,
    WrongObjectKind,
    UnsupportedDatatype,
    DataspaceError,
    UnsupportedRank,
    DimensionTooLarge,
    InvalidTensorDescriptor,
    TensorMismatch,
    BufferTooSmall,
    AllocationFailed,
    ReadFailed,
    WriteFailed,
    ObjectCreationFailed,
    ConversionFailed,
    ValueOutOfRange,
    NotSupported,
    InsufficientWorkspace,
    FileIo,
    GpuError,
    Cancelled,
    NoSuchField,
    FieldNotScalar,
    NotCompound,
    BadCoordinates,
    InvalidExpression,
    MissingFilter,
    MissingSource,
    AlreadyExists,
    NotHdf5,
    Damaged,
    FileInUse,
    FileChanged,
    LimitExceeded,
    NotAllowed,
    EngineStopped,
    Internal, // Stays last, so that the codes can be listed.
};

/// What the caller could ask for differently, so that a job that failed would succeed.
enum class Remedy : std::uint8_t {
    None,
    Replace,           ///< Allow the destination to be replaced.
    AddToFile,         ///< Allow writing into a file that exists.
    WriteToFile,       ///< Give a destination, because the result is too large to return.
    Saturate,          ///< Clamp the values that do not fit.
    ChoosePart,        ///< Say which part of the complex values to take.
    TakeMagnitudes,    ///< Take the magnitudes of the complex values first.
    WidenType,         ///< Convert to a wider type.
    Unpack,            ///< Read the unpacked values in place of the raw ones.
    UnpackOrWidenType, ///< Either of the two above.
    ConvertRaw,        ///< Convert the raw values, which keep their meaning at the destination.
    IgnoreMask,        ///< Read the raw values, which need no mask.
    AllowExternal,     ///< Allow raw storage outside the file's folder.
    WaitLonger,        ///< Give libhdf5 more time.
    NameDataset,       ///< Name a dataset in the group, in place of the group itself.
};

/// The stable name used in JSON and the log, such as "no_such_name".
[[nodiscard]] std::string_view statusName(Status status);
[[nodiscard]] std::string_view statusDescription(Status status);

} // namespace h5prism
