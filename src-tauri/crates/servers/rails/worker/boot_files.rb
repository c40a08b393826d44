# frozen_string_literal: true

module MerakWorker
  # Notes the files that the boot reads, looks for and writes.
  module BootFiles
    IGNORED = %r{\A(/dev|/proc|/sys|#{Regexp.escape(ROOT)}/(log|tmp/cache))(/|\z)}.freeze
    QUOTED_FILE_NAME = %r{["']([\w./-]+\.\w+)["']}.freeze
    @written = []

    class << self
      def start
        spy_on_reading
        spy_on_listing
        spy_on_writing
        Spy.on(File, :initialize) { |path, *options| opened(path, *options) }
        Spy.on(Kernel, :open) { |path, *options| opened(path, *options) }
      end

      def finish
        @written.uniq.each { |path| BootInputs.accept(path) }.clear
        $LOADED_FEATURES.grep(/\.(so|bundle)\z/).each { |path| read(path) if File.absolute_path?(path) }
      end

      private

      def spy_on_reading
        Spy.on(IO.singleton_class, :read, :binread, :readlines, :foreach, :sysopen, :copy_stream) { |path| read(path) }
        Spy.on_event(:script_compiled) { |event| compiled(event.instruction_sequence.path) unless event.eval_script }
        Spy.on_event(:raise) do |event|
          missing = event.raised_exception.path if event.raised_exception.is_a?(LoadError)
          looked_for_feature("#{missing.delete_suffix('.rb')}.rb") if missing
        end
      end

      def looked_for_feature(name)
        return looked_for(name) if File.absolute_path?(name) || name.start_with?(".")

        $LOAD_PATH.map(&:to_s).grep(%r{\A#{Regexp.escape(ROOT)}(/|\z)}).each { |dir| looked_for(File.join(dir, name)) }
      end

      def spy_on_listing
        [File, FileTest].each do |owner|
          Spy.on(owner.singleton_class, :exist?, :file?, :directory?, :readable?) { |path| looked_for(path) }
          Spy.on(owner.singleton_class, :symlink?, :executable?, :writable?) { |path| looked_for(path) }
          Spy.on(owner.singleton_class, :size, :size?, :zero?, :empty?) { |path| read(path) }
        end
        Spy.on(File.singleton_class, :stat, :lstat) { |path| looked_for(path) }
        Spy.on(Dir.singleton_class, :exist?) { |path| looked_for(path) }
        Spy.on(Dir.singleton_class, :children, :each_child, :entries, :foreach, :empty?) { |folder| listed(folder) }
        Spy.on(Dir.singleton_class, :glob, :[]) { |*arguments| globbed(arguments.flatten) }
      end

      def spy_on_writing
        Spy.on(IO.singleton_class, :write, :binwrite) { |path| wrote(path) }
        Spy.on(File.singleton_class, :delete, :unlink, :rename, :truncate) { |path| wrote(path) }
        Spy.on(Dir.singleton_class, :mkdir) do |path|
          # A folder of the app is simply there from now on. One elsewhere is temporary, and a run expects its own.
          File.expand_path(path).start_with?("#{ROOT}/") ? @written << File.expand_path(path) : wrote(path)
        end
      end

      def opened(path, mode = nil, *)
        mode = mode[:mode] if mode.is_a?(Hash)
        appends = mode.is_a?(Integer) ? mode.anybits?(File::APPEND) : mode.to_s.start_with?("a")
        writes = mode.is_a?(Integer) ? mode.anybits?(File::WRONLY | File::RDWR) : mode.to_s.match?(/\A(w|r[bt]?\+)/)
        return if appends

        writes ? wrote(path) : read(path)
      end

      def read(path)
        with_full(path) { |full| BootInputs.read(full) }
      end

      # An extension in C, such as SQLite's, opens files unseen. So a file that the app names counts as read.
      def compiled(source)
        read(source)
        return unless Origin.own?(source) && !source.start_with?("#{ROOT}/test/", "#{ROOT}/spec/")

        names = File.binread(source).scan(QUOTED_FILE_NAME).flatten.grep_v(/\.rb\z/)
        paths = names.product([ROOT, File.dirname(source)]).map { |name, folder| File.expand_path(name, folder) }
        paths.each { |path| read(path) if File.file?(path) && !path.start_with?("#{ROOT}/tmp/") }
      end

      def looked_for(path)
        with_full(path) { |full| BootInputs.looked_for(full) unless Origin.installed?(full) }
      end

      def listed(folder)
        with_full(folder) do |full|
          next if Origin.installed?(full)

          BootInputs.listed(full) { Dir.children(full).map { |name| File.join(full, name) } }
        end
      end

      def globbed(arguments)
        # Rails lists every source for its reloader, which is never asked here.
        return if caller_locations(1, 12).any? { |frame| frame.path.to_s.end_with?("/file_update_checker.rb") }

        options = arguments.grep(Hash).first || {}
        base = File.expand_path(options[:base] || ".")
        flags = arguments.grep(Integer).first || options[:flags] || 0
        arguments.grep_v(Hash).grep_v(Integer).map { |pattern| File.path(pattern) }.each do |pattern|
          full = File.expand_path(pattern, base)
          next if full.match?(IGNORED) || Origin.installed?(full)

          BootInputs.listed([full, flags]) do
            Dir.glob(pattern, flags, base: base).map { |path| File.expand_path(path, base) }
          end
        end
      end

      def wrote(path)
        with_full(path) do |full|
          @written << full
          ForkObstacles.add_if_own("writes #{Text.relative(full)}")
        end
      end

      def with_full(path)
        full = File.expand_path(path)
        yield full unless full.match?(IGNORED)
      end
    end
  end
end
