# frozen_string_literal: true

module MerakWorker
  # What a boot does that a fork would lack, share with other runs, or not repeat. Any of it makes every run a cold one.
  module ForkObstacles
    TEST_LIBRARY = %r{rails/test_help|rspec/rails}.freeze
    SETTING = /\bENV(\[.*\]\s*(\|\|)?=[^=~]|\.(delete|store|update|merge!))|\bRails\.(application\.)?config/.freeze
    FRAMEWORK_SETTING = /\bRails\.(application\.config|configuration)\.acti(on|ve)_\w+\.\w+\s*=[^=]/.freeze

    class << self
      # The first one, in words.
      attr_reader :reason

      def start
        @threads = Thread.list
        @streams = readable_streams
        [Kernel, Kernel.singleton_class].each do |owner|
          Spy.on(owner, :at_exit) { add_if_own("sets an at_exit hook") }
          Spy.on(owner, :system, :spawn, :`) { add_if_own("runs a command") }
          Spy.on(owner, :srand) { |seed| add_if_own("seeds rand") unless rspec_seed?(seed) }
        end
        Spy.on(Process.singleton_class, :spawn) { add_if_own("runs a command") }
        Spy.on(Process.singleton_class, :fork) { add_if_own("forks") } if Process.respond_to?(:fork)
        Spy.on(Process.singleton_class, :pid) { add_if_own("takes the process's id") }
        Spy.on(IO.singleton_class, :popen) { add_if_own("runs a command") }
      end

      def add(reason)
        @reason ||= reason
        nil
      end

      def add_if_own(action)
        place = Origin.own_caller
        add("#{place} #{action} during the boot") if place
      end

      # Expects a garbage collection first, which closes the files that were merely dropped.
      def finish
        threads = (Thread.list - @threads).reject { |thread| needless_in_fork?(thread) }
        streams = readable_streams - @streams
        add("#{origin(threads.first)} starts a thread, which a fork would lack") if threads.any?
        add("the boot leaves #{Text.short(streams.first.inspect)} open, which forks would share") if streams.any?
        add("coverage is measured, and a fork would lose the boot's") if coverage?
        check_late_settings
        stand_aside(threads, streams) if reason
      end

      private

      def rspec_seed?(seed)
        defined?(RSpec.configuration) && seed == RSpec.configuration.seed
      end

      # Rails marks its own. Timeout starts its thread again, and concurrent-ruby's only frees memory.
      def needless_in_fork?(thread)
        thread.thread_variable_get(:fork_safe) || thread.name == "Timeout" ||
          thread.inspect.include?("/concurrent/atomic/ruby_thread_local_var.rb")
      end

      def origin(thread)
        place = thread.inspect[/ (\S.*:\d+) \w+>\z/, 1]
        place ? Text.place(place) : "the boot"
      end

      # Logs are only appended to, which forks can share.
      def readable_streams
        ObjectSpace.each_object(IO).select do |stream|
          stream.read(0) && !(stream.is_a?(File) && stream.path.to_s.start_with?("/dev/"))
        rescue IOError, SystemCallError
          false
        end
      end

      def coverage?
        defined?(Coverage.peek_result) && Coverage.peek_result
      rescue RuntimeError
        false
      end

      # Rails reads its settings and database.yml only when a framework is first used. `Preload` has used them all, so
      # what the test helper sets just after the boot would come too late.
      def check_late_settings
        code = Startup.remaining_code
        _, place = code.take_while { |line, _| !line.match?(TEST_LIBRARY) }.find { |line, _| line.match?(SETTING) } ||
                   code.find { |line, _| line.match?(FRAMEWORK_SETTING) }
        add("#{place} changes a setting after the boot") if place
      end

      # The worker stays for look-ups. Each run starts all this anew, and may need the same port or queue.
      def stand_aside(threads, streams)
        threads.each(&:kill)
        streams.each(&:close)
        return unless Process.respond_to?(:getpgrp) && Process.getpgrp == Process.pid

        handler = trap("TERM", "IGNORE")
        Process.kill("TERM", 0)
        trap("TERM", handler)
      end
    end
  end
end
