// The producer, idempotent or transactional.

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/bytes.h"
#include "model/headers.h"
#include "sink/kafka.h"
#include "sink/kafka_client.h"
#include "sink/partition_runs.h"

namespace pgsluice {
namespace {

KafkaClient::Properties producer_properties(const KafkaConfig& config, size_t max_batch_bytes,
                                            const std::string& transactional_id) {
  if (const auto own = config.options.find("batch.size"); own != config.options.end()) {
    max_batch_bytes = std::min(max_batch_bytes, parse_number<size_t>(own->second).value_or(1));
  }
  KafkaClient::Properties properties{
      {{"compression.codec", "lz4"},
       // Time enough to hand a whole run over. An idle pipeline flushes.
       {"linger.ms", "3"},
       // Larger values are compressed where they lie, which saves a copy of each batch.
       {"message.copy.max.bytes", "512"},
       // Each transaction's first request is refused until the last one's markers are written.
       {"retry.backoff.ms", transactional_id.empty() ? "20" : "2"},
       // The pipeline checks each record against its topic's limit, and bounds the queue.
       {"message.max.bytes", "1000000000"},
       {"queue.buffering.max.messages", "10000000"},
       {"queue.buffering.max.kbytes", "2147483647"}},
      {{"enable.idempotence", "true"}, {"batch.size", std::to_string(max_batch_bytes)}}};
  if (transactional_id.empty()) {
    properties.fixed.insert({{"message.timeout.ms", "0"}, {"enable.gapless.guarantee", "true"}});
  } else {
    properties.fixed.insert({"transactional.id", transactional_id});
  }
  return properties;
}

using Headers = Handle<rd_kafka_headers_t, rd_kafka_headers_destroy>;

Headers headers_of(const Record& record) {
  if (record.identity.empty() && record.headers.empty()) return nullptr;
  Headers headers(rd_kafka_headers_new(1));
  const auto add = [&](std::string_view name, std::optional<std::string_view> value) {
    rd_kafka_header_add(headers.get(), name.data(), static_cast<ssize_t>(name.size()),
                        value ? value->data() : nullptr,
                        static_cast<ssize_t>(value.value_or("").size()));
  };
  for_each_header(record.headers, add);
  if (!record.identity.empty()) add(identity_header, record.identity);
  return headers;
}

class KafkaSink final : public Sink {
 public:
  KafkaSink(const KafkaConfig& config, const SourceId& source, bool transactional,
            ProducerLessons& lessons)
      : config_(config),
        source_(source),
        transactional_(transactional),
        lessons_(lessons),
        // The rest of the window is for the records on their way.
        max_held_bytes_((static_cast<size_t>(config.window_mb) << 20U) / 2),
        client_(RD_KAFKA_PRODUCER, config,
                producer_properties(config, lessons.max_batch_bytes,
                                    transactional
                                        ? fmt::format("pgsluice.{}.{}.{}", config.topic_prefix,
                                                      source.system_id, source.slot)
                                        : ""),
                [this](const rd_kafka_message_t& message) { on_receipt(message); }) {
    client_.metadata(nullptr);
  }
  KafkaSink(const KafkaSink&) = delete;
  KafkaSink& operator=(const KafkaSink&) = delete;

  ~KafkaSink() override {
    rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_poll(client_.get(), 0);
  }

  bool transactional() const override { return transactional_; }

  void fence() override {
    if (!transactional_) return KafkaSink(config_, source_, true, lessons_).fence();
    if (std::exchange(fenced_, true)) return;
    try {
      check("start transactions", rd_kafka_init_transactions(client_.get(), kafka_timeout_ms));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
      throw Error(error.kind(), error.what(),
                  "With fewer than three brokers, Kafka needs a lower "
                  "transaction.state.log.replication.factor and transaction.state.log.min.isr.");
    }
  }

  TopicId open(const std::string& name, const TopicLimits& limits) override {
    if (limits.max_record_bytes < lessons_.max_batch_bytes) {
      lessons_.max_batch_bytes = std::max<size_t>(limits.max_record_bytes, 1);
      throw Error(
          ErrorKind::transient,
          fmt::format("the topic {} needs batches of at most {} bytes, and so a new producer", name,
                      lessons_.max_batch_bytes));
    }
    const auto [entry, is_new] = ids_.try_emplace(name, topics_.size());
    if (is_new) topics_.push_back(client_.topic(name));
    // Until it has the topic's partitions, the producer holds records back or rejects them.
    client_.metadata(topics_[entry->second].get());
    return entry->second;
  }

  int32_t partition_for(std::string_view key, int32_t partitions) const override {
    return java_partition(key, partitions);
  }

  void send(TopicId topic, const Record& record, Ticket ticket) override {
    Run& run = runs_.add(topic, record, ticket);
    if (runs_.unsettled_records() < backlog_records) return hurry();
    if (run.footprint >= full_run_bytes) release(run);
    while (runs_.open_footprint() > max_held_bytes_) release(*runs_.oldest());
  }

  void hurry() override { release_opened_before(Instant::max()); }

  std::span<const Receipt> collect(Milliseconds wait) override {
    const bool nothing_to_await = wait.count() > 0 && !runs_.has_closed();
    release_opened_before(nothing_to_await ? Instant::max()
                                           : std::chrono::steady_clock::now() - longest_hold);
    poll(wait);
    collected_.swap(receipts_);
    receipts_.clear();
    return collected_;
  }

  void commit() override {
    hurry();
    rd_kafka_error_t* error = rd_kafka_commit_transaction(client_.get(), kafka_timeout_ms);
    in_transaction_ = false;
    check("commit a transaction", error);
  }

  std::string trouble() const override { return client_.trouble(); }

 private:
  using Run = PartitionRuns::Run;
  using Entry = PartitionRuns::Entry;

  // Fewer should not wait for a slow script's next row.
  static constexpr size_t backlog_records = 500;
  // This much fits in one batch of the usual size.
  static constexpr size_t full_run_bytes = size_t{1} << 20U;
  static constexpr Milliseconds longest_hold{100};

  void release_opened_before(Instant time) {
    while (runs_.oldest() != nullptr && runs_.oldest()->opened_at < time) release(*runs_.oldest());
  }

  void release(Run& run) {
    if (transactional_ && !in_transaction_) {
      check("begin a transaction", rd_kafka_begin_transaction(client_.get()));
      in_transaction_ = true;
    }
    runs_.close(run);
    const auto now = std::chrono::duration_cast<Milliseconds>(
        std::chrono::system_clock::now().time_since_epoch());
    for (Entry& entry : run.entries) enqueue(topics_[run.topic].get(), entry, now.count());
  }

  void enqueue(rd_kafka_topic_t* topic, Entry& entry, int64_t time_ms) {
    rd_kafka_resp_err_t code = produce(topic, entry, time_ms);
    // The queue is only ever full if kafka.options has made it smaller than the window.
    while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) [[unlikely]] {
      poll(Milliseconds(5));
      code = produce(topic, entry, time_ms);
    }
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) [[unlikely]] {
      poll({});
      throw rejection(rd_kafka_topic_name(topic), code);
    }
  }

  // rd_kafka_produceva frees the headers twice on some errors before librdkafka 2.12.
  rd_kafka_resp_err_t produce(rd_kafka_topic_t* topic, Entry& entry, int64_t time_ms) {
    const Record record = entry.record();
    const std::string_view key = record.key.value_or(std::string_view());
    const std::string_view value = record.value.value_or(std::string_view());
    Headers headers = headers_of(record);
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, record.partition,
        RD_KAFKA_VTYPE_TIMESTAMP, time_ms, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
        RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_OPAQUE, &entry,
        headers ? RD_KAFKA_VTYPE_HEADERS : RD_KAFKA_VTYPE_END, headers.get(), RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
      std::ignore = headers.release();  // The record has them.
    return code;
  }

  void on_receipt(const rd_kafka_message_t& message) {
    const auto& entry = *static_cast<const Entry*>(message._private);
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) [[likely]] {
      receipts_.push_back({entry.ticket(), message.offset});
    } else if (!failure_ && message.err != RD_KAFKA_RESP_ERR__PURGE_QUEUE &&
               message.err != RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) {
      failure_ = rejection(rd_kafka_topic_name(message.rkt), message.err);
    } else {
      purged_ = true;
    }
    runs_.settle(entry);
  }

  Error rejection(const std::string& topic, rd_kafka_resp_err_t code) {
    Error error = client_.failure(fmt::format("write to the topic {}", topic), code);
    const bool about_the_record = code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
                                  code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
                                  code == RD_KAFKA_RESP_ERR_INVALID_RECORD;
    // The topic's settings may have changed. The next session reads them, and can name the row.
    if (!about_the_record || lessons_.topics_that_rejected.insert(topic).second) return error;
    return {ErrorKind::configuration, error.what(),
            "Check the topic's max.message.bytes and cleanup.policy, and message.max.bytes in "
            "[kafka.options]. With DescribeConfigs on the topic, the shipper can name the row."};
  }

  void poll(Milliseconds wait) {
    if (wait.count() > 0) {
      rd_kafka_flush(client_.get(), static_cast<int>(wait.count()));
    } else {
      rd_kafka_poll(client_.get(), 0);
    }
    if (!failure_ && !purged_ && !client_.has_failed()) [[likely]]
      return;
    // The receipt with the cause can come after those of the records purged because of it.
    rd_kafka_flush(client_.get(), 100);
    throw failure_.value_or(client_.failure("write to Kafka", RD_KAFKA_RESP_ERR__FATAL, trouble()));
  }

  void check(std::string_view action, rd_kafka_error_t* result) const {
    const Handle<rd_kafka_error_t, rd_kafka_error_destroy> error(result);
    if (!error) return;
    throw failure_.value_or(
        client_.failure(action, rd_kafka_error_code(result), rd_kafka_error_string(result)));
  }

  const KafkaConfig& config_;
  SourceId source_;
  bool transactional_;
  ProducerLessons& lessons_;
  size_t max_held_bytes_;
  bool fenced_ = false;
  bool in_transaction_ = false;
  bool purged_ = false;
  std::optional<Error> failure_;
  // Before the client, which reads its records.
  PartitionRuns runs_;
  std::vector<Receipt> receipts_;
  std::vector<Receipt> collected_;
  KafkaClient client_;
  std::vector<TopicHandle> topics_;
  std::map<std::string, TopicId> ids_;
};

}  // namespace

int32_t java_partition(std::string_view key, int32_t partitions) {
  return rd_kafka_msg_partitioner_murmur2(nullptr, key.data(), key.size(), partitions, nullptr,
                                          nullptr);
}

std::unique_ptr<Sink> open_kafka_sink(const KafkaConfig& config, const SourceId& source,
                                      bool transactional, ProducerLessons& lessons) {
  return std::make_unique<KafkaSink>(config, source, transactional, lessons);
}

}  // namespace pgsluice
