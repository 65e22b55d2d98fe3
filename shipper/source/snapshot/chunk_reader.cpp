#include "source/snapshot/chunk_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/byte_reader.h"
#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

using Outcome = Chunk::Outcome;

constexpr size_t copy_header_bytes = 15;
// A chunk keeps the description of each partition that it has rows of.
constexpr size_t max_chunk_partitions = 100;

}  // namespace

ChunkReader::ChunkReader(const ConnectionParameters& server, Milliseconds timeout,
                         const TableFilter& filter, const std::atomic<bool>& cancelled)
    : connection_(server, timeout), filter_(filter) {
  // With row_security off, a policy that would hide rows raises an error. A read does not queue
  // for a lock, since the application's statements could come to wait behind it.
  connection_.query("SET row_security = off; SET lock_timeout = '1ms'");
  connection_.wait_until(cancelled);
}

std::unique_ptr<Chunk> ChunkReader::read(const ChunkRequest& request) {
  if (request.continues) return read_on(request.max_rows);
  auto chunk = new_chunk();
  bool has_locks = false;
  try {
    chunk->outcome = begin(request, *chunk);
    has_locks = true;
    if (chunk->outcome == Outcome::read && chunk->keyed)
      chunk->outcome = read_by_key(request, *chunk);
  } catch (const ServerError& error) {
    // It is locked, or was renamed or dropped a moment ago, which the next attempt finds.
    const bool is_missing = error.sqlstate() == "42P01" || error.sqlstate() == "3F000";
    if (error.sqlstate() != "55P03" && (has_locks || !is_missing)) throw;
    chunk->outcome = Outcome::blocked;
  }
  if (chunk->outcome == Outcome::read && !chunk->keyed) {
    next_ = std::move(chunk);
    return read_on(request.max_rows);
  }
  if (!spent_) connection_.query("ROLLBACK");
  return chunk;
}

std::unique_ptr<CopiedChunk> ChunkReader::new_chunk() {
  std::shared_ptr<CopiedChunk::Spare> spare = spare_.lock();
  if (!spare) spare_ = spare = std::make_shared<CopiedChunk::Spare>();
  return std::make_unique<CopiedChunk>(std::move(spare));
}

Outcome ChunkReader::begin(const ChunkRequest& request, Chunk& chunk) {
  connection_.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const Visibility& visibility =
      chunk.visibility.emplace(read_visibility(connection_, chunk.wal_end));
  const auto seen = [&](uint32_t xid) { return visibility.sees(xid); };
  if (!std::all_of(request.must_see.begin(), request.must_see.end(), seen)) return Outcome::blocked;
  parts_.clear();
  for (CapturedTable& part : captured_tables(connection_, filter_, request.copy.table_oid)) {
    if (part.excluded || part.named_oid != request.copy.table_oid || part.name != request.name)
      continue;
    parts_.push_back(std::move(part));
  }
  chunk.keyed =
      std::all_of(parts_.begin(), parts_.end(), [](const auto& part) { return part.keyed; });
  if (parts_.empty()) return Outcome::gone;
  // This takes the locks. Unlike LOCK, it needs no right to the excluded columns.
  connection_.query(fmt::format("SELECT FROM {}{} LIMIT 0",
                                parts_.front().oid == request.copy.table_oid ? "ONLY " : "",
                                sql_name(connection_, request.name)));
  // A table that was rewritten or swapped since the snapshot would look empty.
  std::vector<std::string> tests;
  tests.reserve(parts_.size());
  for (const CapturedTable& part : parts_) {
    tests.push_back(fmt::format("({}::oid, {})", part.oid,
                                connection_.literal(sql_name(connection_, part.own_name))));
  }
  const auto changed = connection_.query(
      fmt::format("SELECT FROM (VALUES {}) v (oid, name) JOIN pg_class USING (oid) WHERE "
                  "relfilenode IS DISTINCT FROM pg_relation_filenode(to_regclass(name))",
                  fmt::join(tests, ", ")));
  // Queries of the catalog see the snapshot's names, but those in a statement mean today's.
  const auto renamed = connection_.query_keeping_plan(
      "SELECT FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND attname IS DISTINCT FROM "
      "(pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3] "
      "AND NOT attisdropped",
      {std::to_string(request.copy.table_oid)});
  return changed.empty() && renamed.empty() ? Outcome::read : Outcome::blocked;
}

Outcome ChunkReader::read_by_key(const ChunkRequest& request, CopiedChunk& chunk) {
  const Copy& copy = request.copy;
  if (!copy.keyed && copy.state == Copy::State::running) return Outcome::reorder;
  std::erase_if(parts_, [&](const CapturedTable& part) {
    return part.oid < copy.after.partition_oid ||
           (!copy.only.empty() &&
            !std::binary_search(copy.only.begin(), copy.only.end(), part.oid));
  });
  bool more = false;
  for (; !more && !parts_.empty(); parts_.pop_front()) {
    query_ = std::make_shared<CopyQuery>(connection_, filter_, parts_.front());
    for (const CopyCursor& cursor : {copy.after, copy.through.value_or(CopyCursor())}) {
      if (cursor.partition_oid == query_->oid() && !query_->can_follow(cursor))
        return Outcome::reorder;
    }
    if (const std::string& column = query_->table().excluded_key_column; !column.empty()) {
      throw excluded_key_error(column).within("cannot copy " + request.name.qualified());
    }
    // One row more than is sent tells whether the last one sent is the table's last.
    start_copy(query_->select_chunk(copy, request.max_rows + 1 - chunk.size()));
    spent_ = fill(chunk, request.max_rows + 2);
    more = spent_ || chunk.size() > request.max_rows || chunk.partitions() >= max_chunk_partitions;
  }
  if (more) chunk.hold_back_last(nullptr);
  chunk.last = !more;
  chunk.passes_through =
      chunk.last || !copy.through || read_big_endian<uint8_t>(chunk.last_field().bytes) != 0;
  return Outcome::read;
}

std::unique_ptr<CopiedChunk> ChunkReader::read_on(size_t max_rows) {
  ensure(next_ != nullptr, "a read is open");
  std::unique_ptr<CopiedChunk> chunk = std::move(next_);
  while (!in_copy_ || !fill(*chunk, max_rows + 1)) {
    if (parts_.empty()) {
      chunk->last = true;
      connection_.query("ROLLBACK");
      break;
    }
    query_ = std::make_shared<CopyQuery>(connection_, filter_, parts_.front());
    parts_.pop_front();
    start_copy(query_->select_all());
  }
  if (!chunk->last) {
    next_ = new_chunk();
    next_->visibility = chunk->visibility;
    next_->wal_end = chunk->wal_end;
    next_->keyed = false;
    chunk->hold_back_last(next_.get());
  }
  return chunk;
}

void ChunkReader::start_copy(const std::string& select) {
  connection_.start_copy(fmt::format("COPY ({}) TO STDOUT (FORMAT binary)", select));
  in_copy_ = expects_header_ = true;
}

bool ChunkReader::fill(CopiedChunk& chunk, size_t rows) {
  // It takes two rows to hold one back.
  while (chunk.size() < rows && (chunk.bytes < CopiedChunk::max_bytes || chunk.size() < 2)) {
    const auto message = connection_.next_copy_data();
    if (!message) return in_copy_ = false;
    ByteReader reader(*message);
    if (std::exchange(expects_header_, false)) {
      reader.bytes(copy_header_bytes);
      reader.bytes(reader.number<uint32_t>());
    }
    const bool is_trailer = reader.rest() == "\xff\xff";
    if (!is_trailer) chunk.add(query_, reader.rest());
  }
  return true;
}

}  // namespace pgsluice
