# frozen_string_literal: true

# The worker's files are joined and piped to `ruby`, so none requires another. None may require a library before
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

  # Turns what the app gives us into short, valid JSON.
  module Text
    MESSAGE_CHARS = 2000
    FRAMES = 5
    VALUES = 20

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
      short("#{error.class}: #{error.message}")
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
