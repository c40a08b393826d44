name: Merak
description: Puts the merak command line on the PATH, and runs it if given arguments

inputs:
  version:
    description: The tag of a release. Without one, the latest
    default: ""
  args:
    description: >-
      What follows `merak`, as in "check -- node server.js". Quotes keep words together, and nothing is expanded.
      JSON goes in single quotes
    default: ""
  repository:
    description: Where the releases are. Without it, the repository of this action
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ inputs.repository || github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
      run: |
        case "$RUNNER_OS-$RUNNER_ARCH" in
          Linux-X64) archive=merak-x86_64-unknown-linux-gnu.tar.gz ;;
          macOS-ARM64) archive=merak-aarch64-apple-darwin.tar.gz ;;
          macOS-X64) archive=merak-x86_64-apple-darwin.tar.gz ;;
          Windows-X64) archive=merak-x86_64-pc-windows-msvc.zip ;;
          *) echo "::error::Merak has no build for $RUNNER_OS on $RUNNER_ARCH" && exit 1 ;;
        esac
        mkdir -p "$RUNNER_TEMP/merak" && cd "$RUNNER_TEMP/merak"
        gh release download ${VERSION:+"$VERSION"} --pattern "$archive" --clobber
        case "$archive" in
          *.zip) unzip -qo "$archive" ;;
          *) tar -xf "$archive" ;;
        esac
        echo "$RUNNER_TEMP/merak" >> "$GITHUB_PATH"
    - if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        # On Windows, Git's bash would turn an argument such as path=/docs into a path of its own.
        MSYS2_ARG_CONV_EXCL: "*"
      run: |
        continued=$'\\\n'
        joined=${ARGS//"$continued"/}
        # A second command would only become arguments of the first one's server, and the step would pass.
        if sed -n '/[^[:space:]]/p' <<< "$joined" | sed -n '2,$p' | grep -Eq '^ *(merak +)?(call|check|cost|diff|eval|fuzz|list|load|render|replay|run|snapshot)( |$)'; then
          echo "::error::args takes one command. Give the next a step of its own, or end a line that goes on with a backslash." && exit 1
        fi
        # Through a file, so that a quote which is not closed ends the step.
        xargs printf '%s\0' <<< "$joined" > "$RUNNER_TEMP/merak-words"
        words=()
        while IFS= read -r -d '' word; do words+=("$word"); done < "$RUNNER_TEMP/merak-words"
        merak "${words[@]}"
