# bash completion for rsvp

# Offers those of its arguments that continue $typed. Any user can name a process, so names are compared as
# text and quoted; compgen -W would expand them.
_rsvp_offer() {
  local word
  for word in "$@"; do
    printf -v word %q "$word"
    [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
  done
}

_rsvp_offer_processes() {
  local process first_argument name
  for process in /proc/[0-9]*; do
    # Kernel threads have no arguments, and a process may end at any moment.
    { IFS= read -r -d '' first_argument <"$process/cmdline" && IFS= read -r name <"$process/comm"; } 2>/dev/null ||
      continue
    # The kernel cuts its name for a process to 15 bytes.
    [[ ${#name} == 15 && ${first_argument##*/} == "$name"* ]] && name=${first_argument##*/}
    _rsvp_offer "$name"
    [[ $typed == [0-9]* ]] && _rsvp_offer "${process#/proc/}"
  done
}

_rsvp_offer_recordings() {
  local file
  for file in *.rsvp; do
    [[ -f $file ]] && _rsvp_offer "$file"
  done
}

# With an ending, only such files and folders.
_rsvp_offer_files() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -f -X "!*${1-}" -- "$typed"; compgen -d -- "$typed")
}

_rsvp_offer_pids() {
  local processes=(/proc/[0-9]*)
  _rsvp_offer "${processes[@]#/proc/}"
}

_rsvp_offer_options() {
  local line
  while IFS= read -r line; do
    [[ $line =~ ^\ \ (-.,|\ \ \ )\ (--[a-z-]+) ]] && _rsvp_offer "${BASH_REMATCH[2]}"
  done < <("$1" --help 2>/dev/null)
}

_rsvp() {
  local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); else _rsvp_offer_files; fi
    return 0
  done

  # bash splits --mode=wall into three words.
  if [[ $typed == = ]]; then
    typed=
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  case $before in
    --open | --baseline) _rsvp_offer_files .rsvp ;;
    -o | --output) _rsvp_offer_files ;;
    -p | --pid) _rsvp_offer_pids ;;
    --process) _rsvp_offer_processes ;;
    --cgroup | --watch) _rsvp_offer_files ;;
    --format) _rsvp_offer text json folded pprof trace html rsvp ;;
    --sampler) _rsvp_offer auto perf ptrace ;;
    --mode) _rsvp_offer cpu wait wall memory heap allocations ;;
    -d | --duration | -r | --rate | --thread | --merge | --transaction | --geometry) ;;
    --*-function | --target-fps | --*-drop | --*-frame | --slower-than | --folder-limit | --check | --push) ;;
    *)
      case $typed in
        -*) _rsvp_offer_options "${1/#\~/$HOME}" ;;
        */*) _rsvp_offer_files ;;
        *)
          _rsvp_offer_processes
          _rsvp_offer_recordings
          ;;
      esac
      ;;
  esac
  return 0
}

complete -F _rsvp rsvp
