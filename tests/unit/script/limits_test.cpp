// The limits on a script's time and memory, and what it can reach.

#include "script/scripted.h"
#include "temporary_folder.h"

namespace pgsluice::test {
namespace {

TEST_CASE_FIXTURE(Scripted, "script: the time limit stops a call wherever it is") {
  config.time_limit = Milliseconds(50);
  for (const std::string body :
       {"while true do end", "local n = 0 for i = 1, 1e15 do n = n + i % 3 end",
        "string.find(('a'):rep(300), ('a*'):rep(30) .. 'b')",
        "while true do pcall(function() while true do end end) end",
        "coroutine.wrap(function() while true do end end)()",
        "local s = ('a'):rep(4e6) while true do Crc32(s) end"}) {
    CAPTURE(body);
    load_process(body);
    const std::clock_t start = std::clock();
    CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "script.time_limit_ms (50)");
    CHECK(std::clock() - start < CLOCKS_PER_SEC / 2);
  }
}

// A lock that was left held would hang the next round.
TEST_CASE_FIXTURE(Scripted, "script: a time-out leaves no lock of the C library held") {
  config.time_limit = Milliseconds(10);
  for (const char* call : {"os.date()", "pcall(error)"}) {
    load_process(fmt::format("while true do {} end", call));
    for (int round = 0; round < 12; ++round) {
      CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "script.time_limit_ms");
    }
  }
}

TEST_CASE_FIXTURE(Scripted, "script: the time limit is for each call, and for the top level") {
  config.time_limit = Milliseconds(50);
  load_process("local t = os.clock() while os.clock() - t < 0.005 do end return { t = 0 }");
  for (int call = 0; call < 30; ++call) CHECK(process() == "t:0");
  CHECK_HAS(refusal(ErrorKind::configuration, [&] { load("while true do end"); }),
            "script.time_limit_ms");
}

TEST_CASE_FIXTURE(Scripted, "script: after a time-out the script starts afresh") {
  config.time_limit = Milliseconds(50);
  load("local n = 0 function Process() n = n + 1 while n == 2 do end return { t = n } end");
  CHECK(process() == "t:1");
  refusal(ErrorKind::undeliverable, [&] { process(); });
  CHECK(process() == "t:1");
}

TEST_CASE_FIXTURE(Scripted, "script: time-outs cannot leak memory without end") {
  config.time_limit = Milliseconds(50);
  config.memory_limit_mb = 4;
  load("local kept = ('a'):rep(1e6) function Process() while kept do end end");
  const auto time_out_often = [&] {
    for (int round = 0; round < 6; ++round) {
      try {
        process();
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::undeliverable) throw;
      }
    }
  };
  CHECK_HAS(refusal(ErrorKind::permanent, time_out_often), "too often");
}

TEST_CASE_FIXTURE(Scripted, "script: the memory limit holds, also in compiled loops") {
  for (const std::string body :
       {"local s = ('a'):rep(1e9)", "local s = 'a' while true do s = s .. s end",
        "local t = {} for i = 1, 1e9 do t[i] = i end",
        "local t = {} for i = 1, 1e9 do t[i] = 'item ' .. i end",
        "local list for i = 1, 1e9 do list = { list, i * 1LL } end",
        "local t = {} for i = 1, 1e9 do local x = { i } if i % 97 == 0 then t[i] = x end end"}) {
    CAPTURE(body);
    // Each limit makes another allocation the one that fails.
    for (config.memory_limit_mb = 1; config.memory_limit_mb <= 5; ++config.memory_limit_mb) {
      load_process("if not tried then tried = true " + body + " end return { t = 0 }");
      CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "script.memory_limit_mb");
      CHECK(process() == "t:0");
    }
  }
}

TEST_CASE_FIXTURE(Scripted,
                  "script: garbage from earlier calls does not exhaust the memory limit") {
  config.memory_limit_mb = 4;
  load(R"(local kept, n = {}, 0
          for i = 1, 3000 do kept[i] = ('a'):rep(1000) .. i end
          collectgarbage()
          function Process() n = n + 1 return { t = #(kept[1] .. n) > 0 and 0 } end)");
  for (int call = 0; call < 5000; ++call) REQUIRE(process() == "t:0");
}

TEST_CASE_FIXTURE(Scripted, "script: each grant opens its own functions and no others") {
  const std::vector<std::pair<bool ScriptConfig::*, Names>> grants{
      {&ScriptConfig::allow_files,
       {"io.open", "io.lines", "require('io').open", "dofile", "loadfile", "os.remove", "os.rename",
        "os.tmpname", "package.searchpath"}},
      {&ScriptConfig::allow_processes,
       {"os.execute", "require('os').execute", "os.getenv", "io.popen"}},
      {&ScriptConfig::allow_ffi,
       {"require('ffi')", "require('jit.util')", "require('string.buffer')", "jit",
        "require('debug').getregistry", "debug.getupvalue", "package.loadlib",
        "load(string.dump(function() end))", "loadstring(string.dump(function() end))"}}};
  const auto reaches = [&](const std::string& what) {
    return evaluate("select(2, xpcall(function() return " + what + " end, function() end))") !=
           "nil";
  };
  for (size_t granted = 0; granted <= grants.size(); ++granted) {
    for (size_t i = 0; i < grants.size(); ++i) config.*grants[i].first = i == granted;
    for (size_t i = 0; i < grants.size(); ++i) {
      for (const std::string& what : grants[i].second) {
        CHECK_MESSAGE(reaches(what) == (i == granted), what, " under grant ", granted);
      }
    }
    for (const char* never : {"os.exit", "os.setlocale", "newproxy"}) CHECK_FALSE(reaches(never));
    for (const char* always : {"os.date", "bit.band", "load('return 1')()", "debug.traceback"}) {
      CHECK(reaches(always));
    }
  }
}

TEST_CASE_FIXTURE(Scripted, "script: require searches for Lua and C modules only as granted") {
  const TemporaryFolder folder;
  folder.write("helper.lua", "return { partition = 3 }");
  const std::string body = fmt::format(
      "package.path, package.cpath = '{0}/?.lua', '{0}/?.so' "
      "return {{ t = require('helper').partition }}",
      folder.path());
  CHECK(failure(body).find("no file") == std::string::npos);
  config.allow_ffi = true;
  CHECK_HAS(failure(body), "helper.so");
  config.allow_ffi = false;
  config.allow_files = true;
  CHECK(run(body) == "t:3");
}

}  // namespace
}  // namespace pgsluice::test
