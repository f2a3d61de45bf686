# Completion for croft in fish. In config.fish: croft completion fish | source
function __croft_complete
    set -l program (commandline -opc)[1]
    set -l lines ($program completion fish --line=(commandline -pc | string collect) 2>/dev/null)
    switch "$lines[1]"
        case :files
            __fish_complete_path (commandline -ct)
        case :folders
            __fish_complete_directories (commandline -ct)
        case '*'
            string join \n -- $lines
    end
end
complete -c croft -f -a '(__croft_complete)'
