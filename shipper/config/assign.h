// Giving one setting its value. Both throw a configuration Error that says what was expected.
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string_view>

#include "config/settings.h"

namespace pgsluice {

void assign_node(const Setting& setting, const toml::node& node,
                 const std::filesystem::path& folder);

// From the environment or a default. `member` is the key within a setting that takes any keys.
void assign_text(const Setting& setting, std::string_view text, std::string_view member = {});

bool takes_any_keys(const Setting& setting);

}  // namespace pgsluice
