# frozen_string_literal: true

module MerakWorker
  # All that the boot has read. While none of it has changed, a new boot would end in the same state.
  # It is compared on every call, because a file watcher's event can come after the call does.
  module BootInputs
    # A file of Ruby or of a gem. There are thousands, so this is as cheap as can be.
    class InstalledFile
      def initialize(path)
        @path = path
        @changed = changed
      end

      def change
        "#{@path} changed" unless changed == @changed
      end

      private

      def changed
        File.ctime(@path)
      rescue SystemCallError
        nil
      end
    end

    # A developer's file. Its bytes are compared too, so that a mere `touch` costs no boot.
    class Content
      def initialize(path)
        @path = path
        @stamp = stamp
        @digest = digest
      end

      def change
        "#{Text.relative(@path)} changed" unless stamp == @stamp || digest == @digest
      end

      private

      # Unlike the time of modification, ctime cannot be set back.
      def stamp
        stat = File.stat(@path)
        [stat.size, stat.mtime, stat.ctime, stat.ino] if stat.file?
      rescue SystemCallError
        nil
      end

      def digest
        File.binread(@path).hash if File.file?(@path)
      rescue SystemCallError
        nil
      end
    end

    # The names that a glob, a folder or a test for existence gave.
    class Listing
      EDITOR_FILE = %r{/(\.[^/]*\.sw.|\.?#[^/]*|[^/]*~|\.DS_Store)\z}.freeze

      def initialize(&list)
        @list = list
        @paths = paths
      end

      def change
        now = paths
        return "#{Text.relative((now - @paths).first)} was added" if (now - @paths).any?

        "#{Text.relative((@paths - now).first)} was removed" if (@paths - now).any?
      end

      private

      def paths
        @list.call.reject { |path| path.b.match?(EDITOR_FILE) }
      rescue SystemCallError
        []
      end
    end

    # Any other answer that can be asked for again.
    class Answer
      def initialize(description, &ask)
        @description = description
        @ask = ask
        @value = ask.call
      end

      def change
        "#{@description} changed" unless @ask.call == @value
      end
    end

    @inputs = {}

    class << self
      def read(path)
        @inputs[[:content, path]] ||= (Origin.installed?(path) ? InstalledFile : Content).new(path)
      end

      def looked_for(path)
        @inputs[[:existence, path]] ||= Listing.new { File.exist?(path) ? [path] : [] }
      end

      def listed(key, &list)
        @inputs[[:listing, key]] ||= Listing.new(&list)
      end

      def asked(key, description, &ask)
        @inputs[[:answer, key]] ||= Answer.new(description, &ask)
      end

      # What the boot wrote itself, such as Bundler's lock file, is no reason to boot again.
      def accept(path)
        read(path) if @inputs.delete([:content, path])
        looked_for(path) if @inputs.delete([:existence, path])
      end

      def forget(path)
        @inputs.delete([:content, path])
      end

      # The first change, in words.
      def change
        @inputs.each_value do |input|
          found = input.change
          return found if found
        end
        nil
      end
    end
  end
end
