#include "engine/core/status.hpp"

namespace h5prism {
namespace {

struct StatusText {
    std::string_view name;
    std::string_view description;
};

StatusText textOf(Status status) {
    switch (status) {
    case Status::Ok: return {"ok", "Success"};
    case Status::InvalidArgument: return {"invalid_argument", "An argument or option is not valid"};
    case Status::InvalidDataset: return {"invalid_dataset", "The handle is not an open dataset"};
    case Status::NoSuchName: return {"no_such_name", "No object has that name"};
    case Status::WrongObjectKind:
        return {"wrong_object_kind", "The object is of another kind than the call needs"};
    case Status::UnsupportedDatatype:
        return {"unsupported_datatype", "The operation does not work on this datatype"};
    case Status::DataspaceError: return {"dataspace_error", "The dataspace is null or cannot be read"};
    case Status::UnsupportedRank: return {"unsupported_rank", "The number of axes is not supported"};
    case Status::DimensionTooLarge: return {"dimension_too_large", "The extents are too large to address"};
    case Status::InvalidTensorDescriptor:
        return {"invalid_tensor_descriptor", "The tensor's extents and strides do not fit together"};
    case Status::TensorMismatch: return {"tensor_mismatch", "The tensors differ in rank, extents or type"};
    case Status::BufferTooSmall: return {"buffer_too_small", "The buffer cannot hold the data"};
    case Status::AllocationFailed: return {"allocation_failed", "Host or GPU memory ran out"};
    case Status::ReadFailed: return {"read_failed", "Data could not be read"};
    case Status::WriteFailed: return {"write_failed", "Data could not be written"};
    case Status::ObjectCreationFailed:
        return {"object_creation_failed", "An HDF5 object could not be created"};
    case Status::ConversionFailed: return {"conversion_failed", "Values cannot be converted to the type"};
    case Status::ValueOutOfRange: return {"value_out_of_range", "A value does not fit the type"};
    case Status::NotSupported: return {"not_supported", "This build or device cannot do that"};
    case Status::InsufficientWorkspace:
        return {"insufficient_workspace", "The workspace is smaller than the plan needs"};
    case Status::FileIo: return {"file_io", "The system, a host or a server refused a file operation"};
    case Status::GpuError: return {"gpu_error", "The GPU is missing or reported an error"};
    case Status::Cancelled: return {"cancelled", "The job was cancelled"};
    case Status::NoSuchField: return {"no_such_field", "The struct has no such field"};
    case Status::FieldNotScalar: return {"field_not_scalar", "The field is not a single number"};
    case Status::NotCompound: return {"not_compound", "The dataset does not hold structs"};
    case Status::BadCoordinates: return {"bad_coordinates", "The coordinates lie outside the dataset"};
    case Status::InvalidExpression:
        return {"invalid_expression", "An expression, a condition or einsum notation is not valid"};
    case Status::MissingFilter: return {"missing_filter", "The data needs a filter that is not available"};
    case Status::MissingSource: return {"missing_source", "A file or dataset that holds the data is missing"};
    case Status::AlreadyExists: return {"already_exists", "The destination exists"};
    case Status::NotHdf5: return {"not_hdf5", "The file is not an HDF5 file"};
    case Status::Damaged: return {"damaged", "The file is damaged"};
    case Status::FileInUse:
        return {"file_in_use", "A writer holds the file or left it open, or it has pending edits"};
    case Status::FileChanged:
        return {"file_changed", "The file changed while it was being read, or after it was edited"};
    case Status::LimitExceeded: return {"limit_exceeded", "The input is past a stated limit"};
    case Status::NotAllowed:
        return {"not_allowed",
                "The data lies outside the file's folder or server, or a change would break an object"};
    case Status::EngineStopped:
        return {"engine_stopped", "The engine ended during the job, or the connection to it was lost"};
    case Status::Internal: return {"internal", "A fault in h5prism itself"};
    }
    return {"unknown", "Not a status code"};
}

} // namespace

std::string_view statusName(Status status) { return textOf(status).name; }

std::string_view statusDescription(Status status) { return textOf(status).description; }

} // namespace h5prism
