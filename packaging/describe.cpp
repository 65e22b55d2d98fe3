// Prints the man page or the bash completion, from the commands as the program declares them.
#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

#include "cli/commands.h"

namespace pgsluice {
namespace {

bool is_option(const Argument& argument) { return argument.name.starts_with('-'); }

std::string roff(std::string_view text) {
  // The empty glyph keeps a leading dot from being read as a request.
  std::string escaped = R"(\&)";
  for (const char c : text) {
    if (c == '-' || c == '\\') escaped += '\\';
    escaped += c == '\\' ? 'e' : c;
  }
  return escaped;
}

void print_man_page() {
  fmt::print(R"(.TH PGSLUICE 1 "" "pgsluice {}"
.SH NAME
pgsluice \- carry PostgreSQL's committed row changes to Kafka
.SH SYNOPSIS
.B pgsluice
.RI [ COMMAND ]
.RB [ \-\-config
.IR FILE ]
.RI [ ARGUMENT ...]
.SH DESCRIPTION
pgsluice reads a logical replication slot and sends each change to Kafka, once and in order.
The default command is
.BR {} .
.SH OPTIONS
.TP
.BI "\-c, \-\-config " FILE
The configuration, if not
.IR {} .
.TP
.B \-h, \-\-help
Print a summary, of the program or of one command.
.TP
.B \-\-version
Print the version.
.SH COMMANDS
)",
             PGSLUICE_VERSION, all_commands().front().name, Invocation().config_file);
  for (const Command& command : all_commands()) {
    fmt::print(".SS {}\n{}\n", roff(command.name), roff(command.help));
    for (const Argument& argument : command.arguments) {
      fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(argument.name),
                 roff(is_option(argument) ? argument.value_name : ""), roff(argument.help));
    }
  }
  fmt::print(R"(.SH EXIT STATUS
.IP 0
Done, or stopped on request.
.IP 1
A failure of no other kind.
.IP 2
The configuration, the script or a server's set-up must change.
.IP 3
Going on could lose changes.
.IP 4
A change cannot be delivered.
.SH ENVIRONMENT
A variable overrides any setting: db.dbname is
.BR PGSLUICE_DB_DBNAME .
libpq's variables apply too.
.SH SEE ALSO
The manual, in
.IR /usr/share/doc/pgsluice .
)");
}

// Where it offers nothing, bash completes file names.
void print_bash_completion() {
  Names names;
  std::string cases;
  for (const Command& command : all_commands()) {
    Names options;
    for (const Argument& argument : command.arguments) {
      if (is_option(argument)) options.push_back(argument.name);
    }
    names.push_back(command.name);
    cases += fmt::format("      {}) words='{}'; break ;;\n", command.name, fmt::join(options, " "));
  }
  fmt::print(R"bash(# bash completion for pgsluice
_pgsluice() {{
  local word words='{} --version'
  COMPREPLY=()
  [[ $3 == -c || $3 == -config || $3 == --config ]] && return
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  [[ $2 == -* || $words == *--version ]] || return 0
  mapfile -t COMPREPLY < <(compgen -W "$words --config --help" -- "$2")
}}
complete -o default -F _pgsluice pgsluice
)bash",
             fmt::join(names, " "), cases);
}

}  // namespace
}  // namespace pgsluice

int main(int argc, char** argv) try {
  const std::string_view what = std::span(argv, static_cast<size_t>(argc)).back();
  if (what == "man") {
    pgsluice::print_man_page();
  } else if (what == "bash") {
    pgsluice::print_bash_completion();
  } else {
    return 2;
  }
  return 0;
} catch (const std::exception&) {
  return 1;
}
