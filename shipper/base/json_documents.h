// Reading a user's JSON: one document, or several one after another, as in JSON Lines.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace pgsluice {

using Json = nlohmann::ordered_json;

// `visit` gets each with its place, as "name:line". Throws a configuration Error that has the line
// and none of the text, which may hold a password.
void for_each_json(std::string_view text, std::string_view name,
                   const std::function<void(const Json&, const std::string& place)>& visit);

}  // namespace pgsluice
