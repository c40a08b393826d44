# frozen_string_literal: true

require "parser/ruby31"

# The parser gem, set up to build the trees that `merak serve ruby` builds, and the sources to try both on.
module GemTrees
  RAILS_GEMS = %w[actionpack actionview activemodel activerecord activesupport railties].freeze

  # The gem's defaults, except that `def f(...)` has `args`, and `__FILE__` and its like stay keywords.
  class Builder < Parser::Builders::Default
    self.emit_forward_arg = true
    self.emit_encoding = true

    def initialize
      super
      self.emit_file_line_as_literals = false
    end

    # Ruby accepts "\xFF" in a UTF-8 file. The gem's own method does not.
    def string_value(token)
      value(token)
    end
  end

  def self.parse(file)
    parser = Parser::Ruby31.new(Builder.new)
    parser.diagnostics.all_errors_are_fatal = true
    parser.diagnostics.ignore_warnings = true
    parser.parse(Parser::Source::Buffer.new(file, source: File.read(file, encoding: "UTF-8")))
  end

  def self.rails_folders
    RAILS_GEMS.map { |name| Gem::Specification.find_by_name(name).full_gem_path }
  end

  def self.files(paths)
    paths.flat_map { |path| File.directory?(path) ? Dir.glob("**/*.rb", base: path).map { File.join(path, _1) } : path }
  end
end
