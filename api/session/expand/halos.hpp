#pragma once

#include <span>

#include "expand/member.hpp"

/// The copies that bring a member up to date. Between ranks only the boxes travel, in one message for all
/// those of one shape from one member.
namespace orrery::api {

/// `rest` holds for the first copy.
void copy_into(const Cause& cause, Member& to, std::span<const BoxCopy> copies, Rest rest);
/// Call it when the partition tree stops keeping the part: deletes the parcels to it and from it.
void delete_parcels(const Cause& cause, Member& part);

}  // namespace orrery::api
