// A verdict that owns its bytes, and so outlasts the script's next call.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/verdict.h"

namespace pgsluice {

class KeptVerdict {
 public:
  // The result lasts until the next call.
  Verdict keep(Verdict verdict) {
    texts_.clear();
    destinations_.assign(verdict.destinations.begin(), verdict.destinations.end());
    edits_.assign(verdict.edits.begin(), verdict.edits.end());
    for (Destination& destination : destinations_) own(destination.topic);
    for (Edit& edit : edits_) own(edit.name);
    if (verdict.key.bytes) own(*verdict.key.bytes);
    if (verdict.value.bytes) own(*verdict.value.bytes);
    own(verdict.headers);
    verdict.destinations = destinations_;
    verdict.edits = edits_;
    return verdict;
  }

 private:
  void own(std::string_view& text) { text = texts_.emplace_back(text); }

  std::deque<std::string> texts_;
  std::vector<Destination> destinations_;
  std::vector<Edit> edits_;
};

}  // namespace pgsluice
