// Connect's converters, which choose the encoding.
#include "base/text.h"
#include "migrate/debezium_import.h"

namespace pgsluice {
namespace {

using Effect = Translation::Effect;

// pgsluice has one registry for keys and values.
void set_registry(Translation& translation, const std::string& setting, std::string_view text) {
  const std::string known = translation.text_of(setting);
  if (!known.empty() && known != text)
    translation.differs("keys and values must use the same registry");
  translation.set(setting, std::string(text));
}

void import_registry(Translation& translation, const std::string& converter) {
  const Names urls = translation.take_list(converter + ".schema.registry.url");
  if (!urls.empty()) set_registry(translation, "registry.url", urls.front());
  translation.take(converter + ".basic.auth.credentials.source");
  if (const auto login = translation.take(converter + ".basic.auth.user.info " + converter +
                                          ".schema.registry.basic.auth.user.info")) {
    std::string_view password = *login;
    set_registry(translation, "registry.user", take_until(password, ':'));
    set_registry(translation, "registry.password", password);
  }
}

// Returns the encoding. `outbox_format` is the setting for this part of an outbox event.
std::string import_converter(Translation& translation, const std::string& converter,
                             const std::string& outbox_format) {
  const auto name = translation.take(converter);
  if (!name) {
    translation.remark(Effect::same_output, converter,
                       "taken to be JSON with schemas; if the worker sets another, give --worker");
  }
  const std::string type = class_name(name.value_or("JsonConverter"));
  const std::string outbox = translation.text_of(outbox_format);
  std::string encoding = "json";
  if (type == "JsonConverter" &&
      (!name || name->starts_with("org.apache.kafka.") || name == type)) {
    if (translation.take_word(converter + ".schemas.enable", "true") != "false")
      encoding = "json-with-schema";
    if (translation.take_word(converter + ".decimal.format", "base64") != "base64")
      translation.differs(R"(decimals are base64; see output.decimals)");
    translation.take(converter + ".replace.null.with.default");
    translation.take(converter + ".schemas.cache.size");
  } else if (name == "io.confluent.connect.avro.AvroConverter") {
    encoding = "avro";
    import_registry(translation, converter);
  } else if (!outbox.empty() && (type == "StringConverter" || type == "ByteArrayConverter" ||
                                 type == "BinaryDataConverter" || type == "ByteBufferConverter")) {
    if (outbox == "raw" || translation.items_of("outbox.tables") != Names{"*.*"})
      translation.differs("only an outbox event's own text or bytes are written raw");
    translation.set(outbox_format, "raw");
    for (const std::string& each : translation.untaken(converter + '.')) translation.take(each);
  } else {
    translation.differs("pgsluice writes only as JsonConverter and Confluent's AvroConverter do");
  }
  if (outbox == "raw" && encoding != "json")
    translation.remark(Effect::other_output, converter, "an expanded payload gets no schema");
  return encoding;
}

}  // namespace

void import_converters(Translation& translation) {
  const std::string key = import_converter(translation, "key.converter", "outbox.key_format");
  const std::string value =
      import_converter(translation, "value.converter", "outbox.payload_format");
  translation.set("output.encoding", value);
  if (key != value) translation.set("output.key_encoding", key);
  if (class_name(translation.take("header.converter").value_or("SimpleHeaderConverter")) !=
      "SimpleHeaderConverter")
    translation.differs("headers are written as SimpleHeaderConverter does");
}

}  // namespace pgsluice
