# frozen_string_literal: true

# Holds the trees of `merak serve ruby` against the parser gem's, and lists the differences.
#
#   ruby tests/ruby/compare_trees.rb MERAK [FILE_OR_FOLDER...]
#
# Without paths it takes the installed Rails gems. It fails if under 99% of the files agree.

require "json"
require "open3"
require "strscan"
require_relative "gem_trees"

NEEDED_PERCENT = 99

# A node from either side. Ranges are [start, end] in bytes.
Tree = Struct.new(:type, :range, :selector, :children) do
  def to_s
    "(#{[type, *children.map(&:inspect)].join(' ')})"
  end
  alias_method :inspect, :to_s
end

# Reads the s-expression that `show_ranges` gives.
class PrintedTree
  QUOTED = /"((?:[^"\\]|\\.)*+)"/n.freeze
  ESCAPES = { "n" => "\n", "t" => "\t" }.freeze

  def initialize(text)
    @scanner = StringScanner.new(text.b)
  end

  def read
    @scanner.skip(" ")
    return node if @scanner.scan(/\(([\w?]+)@(\d+)-(\d+)(?:@(\d+)-(\d+))?/)
    return unescape(@scanner[1]) if @scanner.scan(QUOTED)
    return symbol if @scanner.skip(":")

    @scanner.skip("nil") ? nil : number(@scanner.scan(/[^ )]+/))
  end

  private

  def node
    range, selector = [2, 4].map { |group| @scanner[group] && [@scanner[group].to_i, @scanner[group + 1].to_i] }
    tree = Tree.new(@scanner[1], (range if range.first < range.last), selector, [])
    tree.children << read until @scanner.skip(")")
    tree
  end

  def symbol
    (@scanner.scan(QUOTED) ? unescape(@scanner[1]) : @scanner.scan(/[^ )]+/)).to_sym
  end

  def unescape(text)
    text.gsub(/\\(x\h\h|.)/n) { |escape| escape[2] ? escape[2..].hex.chr : ESCAPES.fetch(escape[1], escape[1]) }
  end

  def number(text)
    return Complex(0, number(text.chop)) if text.end_with?("i")
    return Rational(text) if text.include?("/")

    Integer(text, exception: false) || Float(text)
  end
end

# The gem's tree of one file. The gem counts characters, in a copy of the source without CR before LF.
class ExpectedTree
  def initialize(file)
    @file = file
    source = File.read(file, encoding: "UTF-8")
    @offsets = [0]
    source.scan(/\r\n|./m) { |character| @offsets << (@offsets.last + character.bytesize) }
  end

  def read
    convert(GemTrees.parse(@file))
  end

  private

  def convert(node)
    case node
    when String then node.b
    when Symbol then node.to_s.b.to_sym
    when Parser::AST::Node
      selector = node.loc.selector if node.loc.respond_to?(:selector)
      Tree.new(node.type.to_s, bytes(node.loc.expression), bytes(selector), node.children.map { convert(_1) })
    else node
    end
  end

  def bytes(range)
    @offsets.values_at(range.begin_pos, range.end_pos) if range&.size&.positive?
  end
end

Difference = Struct.new(:kind, :offset, :expected, :actual)

def comparable?(*nodes)
  nodes.all?(Tree) && nodes.map { |node| [node.type, node.children.size] }.uniq.one?
end

def differences(expected, actual, offset = 0)
  unless comparable?(expected, actual)
    return expected.eql?(actual) ? [] : [Difference.new(:tree, offset, expected, actual)]
  end

  offset = expected.range&.first || offset
  inner = expected.children.zip(actual.children).flat_map { |pair| differences(*pair, offset) }
  inner.empty? ? range_differences(expected, actual, offset) : inner
end

def range_differences(*nodes, offset)
  places = nodes.map { |node| [node.type, node.range, node.selector].compact }
  places.uniq.one? ? [] : [Difference.new(:range, offset, *places)]
end

# Yields each file with its tree, or with the reason that there is none.
def each_merak_tree(merak, files, &block)
  files.group_by { |file| File.dirname(File.realpath(file)) }.each { |root, own| trees_in(merak, root, own, &block) }
end

def trees_in(merak, root, files)
  Open3.popen2(merak, "serve", "ruby", "--root", root) do |input, output|
    files.each_with_index do |file, id|
      arguments = { pattern: "_", paths: [File.realpath(file)], show_ranges: true, max_bytes: 64 << 20 }
      params = { name: "search_ruby_ast", arguments: arguments }
      input.puts({ jsonrpc: "2.0", id: id, method: "tools/call", params: params }.to_json)
      reply = JSON.parse(JSON.parse(output.readline.force_encoding("UTF-8")).dig("result", "content", 0, "text"))
      ast = reply.dig("matches", 0, "ast")
      yield file, ast ? PrintedTree.new(ast).read : reply.dig("skipped", 0, "reason")
    end
  end
end

def report(file, difference)
  line = File.binread(file)[0, difference.offset].count("\n") + 1
  expected, actual = [difference.expected, difference.actual].map { |side| side.inspect[0, 200] }
  puts "#{difference.kind} #{file}:#{line}: gem #{expected}, Merak #{actual}"
end

merak, *paths = ARGV
abort "Usage: ruby #{$PROGRAM_NAME} MERAK [FILE_OR_FOLDER...]" unless merak
files = GemTrees.files(paths.empty? ? GemTrees.rails_folders : paths)
compared = same_trees = same_ranges = 0

each_merak_tree(merak, files) do |file, actual|
  found = differences(ExpectedTree.new(file).read, actual).each { |difference| report(file, difference) }
  compared += 1
  same_trees += 1 if found.none? { |difference| difference.kind == :tree }
  same_ranges += 1 if found.empty?
rescue Parser::SyntaxError, EncodingError, ArgumentError => e
  puts "unread #{file}: the gem cannot parse it (#{e.message}), and Merak #{actual.is_a?(String) ? 'cannot' : 'can'}"
end

abort "No file was compared." if compared.zero?
share = ->(count) { "#{count} of #{compared} files (#{(100.0 * count / compared).floor(2)}%)" }
puts "parser #{Parser::VERSION}", "Same tree: #{share[same_trees]}", "Same tree and ranges: #{share[same_ranges]}"
exit(same_ranges * 100 >= compared * NEEDED_PERCENT)
