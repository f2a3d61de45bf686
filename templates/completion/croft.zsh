#compdef croft
# Completion for croft in zsh. In ~/.zshrc, after compinit: source <(croft completion zsh)
_croft() {
  local -a lines
  lines=(${(f)"$(${~words[1]} completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  case $lines[1] in
    :files) compset -P '--*='; _files ;;
    :folders) compset -P '--*='; _files -/ ;;
    *) lines=("${(@)lines/$'\t'/:}"); _describe croft lines ;;
  esac
}

if [[ $funcstack[1] == _croft ]]; then
  _croft "$@"
else
  compdef _croft croft
fi
