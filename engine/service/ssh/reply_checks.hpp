#pragma once

// A host's reply may hold anything that decodes. These refuse the sizes and indices that would lead its
// reader outside a list.

#include "engine/protocol/requests.hpp"

namespace h5prism::service {

/// Throws InvalidArgument, as all below do.
void requireSound(bool isSound);

// Parts of replies, wherever they stand.
void checkRecord(const Box& box);
void checkRecord(const Picture& picture);
void checkRecord(const Scatter& scatter);
void checkRecord(const Graduation& graduation);
void checkRecord(const TablePage& page);
void checkRecord(const TypeNode& type);
void checkRecord(const ObjectInfo& info);
void checkRecord(const Statistics& statistics);
void checkRecord(const Differences& differences);
void checkRecord(const protocol::ResultArray& result);

// Whole replies, against what was asked.
void checkAnswer(const protocol::PicturesRequest& request, const Pictures& reply);
void checkAnswer(const protocol::VolumeSurveyRequest& request, const VolumeSurvey& reply);
void checkAnswer(const protocol::VolumeFrameRequest& request, const VolumeFrame& reply);
void checkAnswer(const protocol::VersionsRequest& request, const protocol::FileVersions& reply);
void checkAnswer(const protocol::ContractRequest& request, const protocol::ContractReply& reply);
void checkAnswer(const protocol::ContractPlanRequest& request, const protocol::ContractReply& reply);
void checkAnswer(const protocol::ConvertRequest& request, const protocol::ConvertReply& reply);
void checkAnswer(const protocol::DevicesRequest& request, const protocol::DeviceList& reply);
void checkAnswer(const protocol::FolderRequest& request, const protocol::FolderListing& reply);

} // namespace h5prism::service
