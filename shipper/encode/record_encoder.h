// The records that are the same whichever way rows are written: all but rows and truncates.
#pragma once

#include "encode/connect/serializer.h"
#include "encode/debezium/conversion.h"
#include "encode/encoder.h"
#include "encode/json_rows.h"
#include "encode/metadata.h"

namespace pgsluice {

class RecordEncoder : public Encoder {
 public:
  RecordEncoder(const Config& config, std::string_view database);

  void set_time(WallTime now) override { metadata_.set_time(now); }
  Encoded heartbeat(Buffer& out, std::string_view topic) final;
  Encoded transaction(Buffer& out, std::string_view topic, const TransactionTally& tally) final;
  void lone_text(Buffer& out, std::string_view topic, Part part, std::string_view text) final;
  Encoded description(Buffer& out, const Table& table) final;
  Encoded dead_letter(Buffer& out, const Change& change, std::string_view cause,
                      DeadLetterContent content) final;

 protected:
  Encoded message(Buffer& out, const Event& event);
  // The header in which one half of a change of key names the other.
  static std::string_view other_key_header(const Event& event) {
    return event.change.op == Op::remove ? "__debezium.newkey" : "__debezium.oldkey";
  }

  Metadata& metadata() { return metadata_; }
  Serializer& keys() { return keys_; }
  Serializer& values() { return values_; }

 private:
  // A kind of record whose key is one string.
  struct Notice {
    Schema key;
    Schema value;
    Form key_form;
    Form value_form;
  };

  Notice notice(Schema key, Schema value) const;
  template <class Fields>
  Encoded append(Buffer& out, Notice& notice, std::string_view topic, std::string_view key,
                 const Fields& fields);

  std::string name_;
  Metadata metadata_;
  Serializer keys_;
  Serializer values_;
  Conversion content_;
  Notice heartbeat_;
  Notice transaction_;
  Notice message_;
  Form lone_key_;
  Form lone_value_;
  Buffer id_;
  std::vector<std::pair<uint32_t, size_t>> table_order_;
  JsonRows readable_rows_;
};

}  // namespace pgsluice
