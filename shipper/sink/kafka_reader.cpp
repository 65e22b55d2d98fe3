#include "sink/kafka_reader.h"

#include <fmt/core.h>

#include <map>
#include <utility>
#include <vector>

#include "sink/kafka_client.h"

namespace pgsluice {
namespace {

KafkaClient::Properties reader_properties() {
  return {{},
          {{"isolation.level", "read_committed"},
           {"enable.partition.eof", "true"},
           {"auto.offset.reset", "earliest"},
           {"enable.auto.commit", "false"},
           {"enable.auto.offset.store", "false"},
           // The end of a partition shows only after one empty fetch.
           {"fetch.wait.max.ms", "10"},
           {"fetch.error.backoff.ms", "50"},
           // A fetch grows tenfold when unpacked, and a full queue pauses fetching for a second.
           {"message.max.bytes", "1000000"},
           {"fetch.max.bytes", "1000000"},
           {"receive.message.max.bytes", "2147483647"},
           {"queued.max.messages.kbytes", "32768"},
           {"queued.min.messages", "200000"}}};
}

StoredRecord record_of(const rd_kafka_message_t& message) {
  StoredRecord record{rd_kafka_topic_name(message.rkt),
                      message.partition,
                      message.offset,
                      {},
                      {static_cast<const char*>(message.payload), message.len},
                      {}};
  if (message.key != nullptr)
    record.key.emplace(static_cast<const char*>(message.key), message.key_len);
  rd_kafka_headers_t* headers = nullptr;
  const void* identity = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR &&
      rd_kafka_header_get_last(headers, identity_header, &identity, &size) ==
          RD_KAFKA_RESP_ERR_NO_ERROR) {
    record.identity = {static_cast<const char*>(identity), size};
  }
  return record;
}

class Reader {
 public:
  explicit Reader(const KafkaConfig& config)
      : client_(RD_KAFKA_CONSUMER, config, reader_properties()),
        queue_(rd_kafka_queue_new(client_.get())) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  ~Reader() {
    for (const auto& [topic, partition] : started_) rd_kafka_consume_stop(topic, partition);
  }

  void add(const std::string& name, const std::vector<int64_t>& from,
           const std::vector<int64_t>& to) {
    rd_kafka_topic_t* topic = topics_.emplace_back(client_.topic(name)).get();
    client_.metadata(topic);
    for (size_t i = 0; i < from.size(); ++i) {
      if (from[i] >= to[i]) continue;
      const auto partition = static_cast<int32_t>(i);
      if (rd_kafka_consume_start_queue(topic, partition, from[i], queue_.get()) != 0) {
        throw client_.failure(fmt::format("read the topic {}", name), rd_kafka_last_error());
      }
      started_.emplace_back(topic, partition);
      ends_[started_.back()] = to[i];
    }
  }

  bool read(Cluster::OpenTransaction open, const Cluster::Visitor& visit) {
    bool whole = true;
    while (!ends_.empty()) {
      const Message message = next();
      const auto end = ends_.find({message->rkt, message->partition});
      if (end == ends_.end()) continue;
      const bool is_record = message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
      if (is_record && message->offset < end->second) visit(record_of(*message));
      if (message->offset + (is_record ? 1 : 0) >= end->second) {
        ends_.erase(end);
      } else if (!is_record && open == Cluster::OpenTransaction::stop) {
        ends_.erase(end);
        whole = false;
      }
    }
    return whole;
  }

 private:
  using Message = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;
  using Partition = std::pair<rd_kafka_topic_t*, int32_t>;

  // A record, or the end of a partition's committed records.
  Message next() {
    Message message(rd_kafka_consume_queue(queue_.get(), kafka_timeout_ms));
    if (message && (message->err == RD_KAFKA_RESP_ERR_NO_ERROR ||
                    message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)) {
      return message;
    }
    const auto action =
        fmt::format("read the topic {}", rd_kafka_topic_name(ends_.begin()->first.first));
    if (message)
      throw client_.failure(action, message->err, rd_kafka_message_errstr(message.get()));
    throw client_.failure(action, RD_KAFKA_RESP_ERR__TIMED_OUT,
                          "its leader is silent, or another producer's transaction is open on it");
  }

  KafkaClient client_;
  std::vector<TopicHandle> topics_;
  QueueHandle queue_;
  std::vector<Partition> started_;
  std::map<Partition, int64_t> ends_;
};

}  // namespace

bool read_kafka(const KafkaConfig& config, const Offsets& from, const Offsets& to,
                Cluster::OpenTransaction open, const Cluster::Visitor& visit) {
  if (from == to) return true;
  Reader reader(config);
  for (const auto& [topic, starts] : from) {
    if (starts != to.at(topic)) reader.add(topic, starts, to.at(topic));
  }
  return reader.read(open, visit);
}

}  // namespace pgsluice
