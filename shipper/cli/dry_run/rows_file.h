// The changes that `pgsluice test` reads from a file, as a source would yield them.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/json_documents.h"
#include "model/change.h"
#include "source/postgres/shape.h"

namespace pgsluice {

class RowsFile {
 public:
  struct Case {
    std::string place;  // For messages.
    std::shared_ptr<const Json> entry;
    Change change;
  };

  // Throws a configuration Error that names the line.
  explicit RowsFile(const std::string& path);
  RowsFile(const RowsFile&) = delete;
  RowsFile& operator=(const RowsFile&) = delete;

  const std::vector<Case>& cases() const { return cases_; }

 private:
  void learn_columns(const Json& entry);
  void choose_key(const Json& entry);
  Change change_of(const Json& entry);
  // `absent` is the state of the columns that `values` lacks.
  const Row* row_of(const Json& values, const Shape& shape, Value::State absent);

  std::vector<Case> cases_;
  std::map<std::string, Shape> shapes_;
  std::deque<Commit> commits_;
  std::deque<Row> rows_;
  std::deque<std::vector<Value>> values_;
  std::deque<std::string> texts_;
};

}  // namespace pgsluice
