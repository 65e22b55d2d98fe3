// What librdkafka and the broker can take when the records cost nothing to make.
//
// Usage: bare_producer SAMPLE TOPIC PARTITIONS RECORDS [PROPERTY VALUE]...
// Sends the sample's records over and over, to each partition in turn, and prints their rate.

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include <fstream>
#include <span>
#include <sstream>
#include <vector>

#include "base/byte_reader.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "model/identity.h"
#include "sink/kafka_client.h"

namespace pgsluice {
namespace {

// Each part follows its size, of four bytes. A size of 0 stands for null.
struct Sample {
  std::string_view key;
  std::string_view value;
  std::string_view identity;
};

std::vector<Sample> parse_samples(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto part = [&] {
    const auto size = reader.number<uint32_t>();
    return size == 0 ? std::string_view() : reader.bytes(size);
  };
  std::vector<Sample> samples;
  while (!reader.rest().empty()) samples.push_back({part(), part(), part()});
  return samples;
}

KafkaClient::Properties properties_of(std::span<char*> words) {
  KafkaClient::Properties properties;
  for (size_t i = 0; i + 1 < words.size(); i += 2) properties.fixed[words[i]] = words[i + 1];
  return properties;
}

void produce(rd_kafka_t* producer, rd_kafka_topic_t* topic, int32_t partition,
             const Sample& sample) {
  for (;;) {
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        producer, RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, partition,
        RD_KAFKA_VTYPE_KEY, sample.key.data(), sample.key.size(), RD_KAFKA_VTYPE_VALUE,
        sample.value.data(), sample.value.size(), RD_KAFKA_VTYPE_HEADER, identity_header,
        sample.identity.data(), static_cast<ssize_t>(sample.identity.size()), RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) throw std::runtime_error(rd_kafka_err2str(code));
    rd_kafka_poll(producer, 1);
  }
}

double records_per_second(std::span<char*> arguments) {
  std::ostringstream file;
  file << std::ifstream(arguments[0], std::ios::binary).rdbuf();
  const std::vector<Sample> samples = parse_samples(file.view());
  const size_t partitions = std::stoul(arguments[2]);
  const size_t records = std::stoul(arguments[3]);
  size_t delivered = 0;
  const KafkaClient producer(RD_KAFKA_PRODUCER, {}, properties_of(arguments.subspan(4)),
                             [&](const rd_kafka_message_t& message) {
                               if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) ++delivered;
                             });
  const TopicHandle topic = producer.topic(arguments[1]);
  const auto send = [&](size_t count) {
    delivered = 0;
    for (size_t i = 0; i < count; ++i) {
      produce(producer.get(), topic.get(), static_cast<int32_t>(i % partitions),
              samples.at(i % samples.size()));
      if (i % 1024 == 0) rd_kafka_poll(producer.get(), 0);
    }
    rd_kafka_flush(producer.get(), 60'000);
    if (delivered != count) throw std::runtime_error("not every record was delivered");
  };

  // Connections and the partitions' files are made before the clock starts.
  send(records / 10);
  const Instant began = std::chrono::steady_clock::now();
  send(records);
  return static_cast<double>(records) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace
}  // namespace pgsluice

int main(int argc, char** argv) {
  try {
    if (argc < 5) throw std::runtime_error("too few arguments");
    fmt::print("{}\n", pgsluice::records_per_second({argv + 1, static_cast<size_t>(argc - 1)}));
    return 0;
  } catch (const std::exception& error) {
    std::ignore = std::fputs(error.what(), stderr);
    return 1;
  }
}
