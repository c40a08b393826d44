# frozen_string_literal: true

# These files are joined and piped to `ruby`, so none requires another. None may require a library before
# the app has booted either: Bundler refuses to start once another version of one of its gems, such as json, is active.
module MerakWorker
  ROOT = File.realpath(Dir.pwd)

  # An error that the caller can mend, with the code that the reply carries.
  class Refusal < StandardError
    attr_reader :code

    def initialize(code, message)
      super(message)
      @code = code
    end
  end

  # Tells the files that a developer edits from those of Ruby and the installed gems.
  module Origin
    GEM = %r{/gems/[^/]+-\d+\.|/bundler/gems/|/specifications(/|\z)}.freeze
    SYSTEM_FOLDERS = [*RbConfig::CONFIG.values_at("rubylibprefix", "rubyarchdir", "vendorarchdir").compact, *Gem.path,
                      "/usr/share/zoneinfo"].map { |folder| "#{folder}/" }.freeze
    # These act for their caller.
    HELPER_LIBRARY = %r{\A(merak\z|<internal:)|/(fileutils|open3|pathname|tempfile|tmpdir)\.rb\z}.freeze

    module_function

    def installed?(path)
      return path.delete_prefix(ROOT).match?(GEM) if path.start_with?("#{ROOT}/")

      path.match?(GEM) || "#{path}/".start_with?(*SYSTEM_FOLDERS)
    end

    def own?(path)
      File.absolute_path?(path) && !installed?(path) && !path.end_with?(".gemspec")
    end

    # The line of the app that is calling, as `file:line`. Nil if a gem is.
    def own_caller
      frame = caller_locations.find { |location| !location.path.to_s.match?(HELPER_LIBRARY) }
      "#{Text.relative(frame.path)}:#{frame.lineno}" if frame && own?(frame.path.to_s)
    end
  end

  # Turns what the app gives us into short, valid JSON.
  module Text
    MESSAGE_CHARS = 2000
    FRAMES = 5
    VALUES = 20
    CAUSES = 3

    module_function

    def utf8(text)
      text.to_s.dup.force_encoding(Encoding::UTF_8).scrub
    end

    def uncoloured(text)
      utf8(text).gsub(/\e\[[\d;]*m/, "")
    end

    def short(text)
      text = uncoloured(text).gsub("#{ROOT}/", "").strip.squeeze("\n")
      text.size > MESSAGE_CHARS ? "#{text[0, MESSAGE_CHARS]}… (#{text.size} characters)" : text
    end

    def relative(path)
      utf8(path).delete_prefix("#{ROOT}/").delete_prefix("./")
    end

    def explain(error)
      with_causes("#{error.class}: #{error.message}", error)
    end

    # As the error of a reply.
    def describe(error)
      return { code: error.code, message: error.message } if error.is_a?(Refusal)

      own = frames(error.backtrace)
      { code: "app_error", message: explain(error), details: own.empty? ? {} : { backtrace: own } }
    end

    def with_causes(message, error)
      causes = Enumerator.produce(error.cause) { |cause| cause&.cause }.first(CAUSES).compact
      lines = causes.map do |cause|
        ["Caused by #{cause.class}: #{short(cause.message)}", *frames(cause.backtrace).first].join(" at ")
      end
      [short(message), *lines].join("\n")
    end

    # The app's own part of a backtrace, as `file:line`.
    def frames(backtrace)
      own = Array(backtrace).map { |frame| utf8(frame) }.select { |frame| frame.start_with?("#{ROOT}/", "./") }
      own.map { |frame| relative(frame)[/\A.*?:\d+/] }.compact.grep_v(%r{\A(vendor/bundle|\.)}).uniq.first(FRAMES)
    end

    def plain(value)
      case value
      when nil, true, false, Integer then value
      when Float then value.finite? ? value : value.to_s
      when Array, Set then plain_list(value)
      when Hash then value.first(VALUES).to_h { |key, inner| [short(key), plain(inner)] }
      when Proc then "proc #{place(value.source_location&.first(2)&.join(':'))}".strip
      when Regexp then short(value.inspect)
      else short(value)
      end
    end

    def plain_list(values)
      shown = values.first(VALUES).map { |value| plain(value) }
      values.size > VALUES ? shown << "… #{values.size - VALUES} more" : shown
    end

    # A gem's folder is long and says little.
    def place(path)
      relative(path).sub(%r{\A.*/gems/}, "")
    end
  end
end
