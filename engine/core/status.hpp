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

/// The stable name used in JSON and the log, such as "no_such_name".
[[nodiscard]] std::string_view statusName(Status status);
[[nodiscard]] std::string_view statusDescription(Status status);

} // namespace h5prism
