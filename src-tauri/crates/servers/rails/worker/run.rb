# frozen_string_literal: true

module MerakWorker
  # One run, inside its own process. It appends events to a file as they happen, so that they survive a crash or a kill.
  module Run
    IN_THE_BOOT = %r{\A#{Regexp.escape(ROOT)}/config/environment\.rb:}.freeze

    class << self
      # In a fork of the worker, before the rest of the test helper.
      def begin_in_fork(runner, request)
        # Exit hooks run last to first. So the run's own still do, and this one keeps the worker's from running.
        at_exit do
          error = $! # rubocop:disable Style/SpecialGlobalVars
          die_of(error.signo) if error.is_a?(SignalException)
          exit!(error.is_a?(SystemExit) ? error.status : error.nil?)
        end
        guard_further_databases
        open_events(request)
        runner.after_fork(request)
      end

      # In a new process, in the very order of the test runner.
      def cold(framework)
        request = $stdin.gets
        @supervisor = Startup.take_input
        runner = Startup.runner(framework).tap(&:prepare)
        require "json"
        request = JSON.parse(request, symbolize_names: true)
        open_events(request)
        Startup.around_initialize do |initialize_app|
          @has_app = @awaits_first_query = true
          Database.on_checkout = ->(connection) { before_first_query(connection) }
          Database.hook_into_checkout
          initialize_app.call
        end
        begin
          runner.call(request)
        rescue StandardError, ScriptError => e
          fail_with(e) if e.backtrace.none?(IN_THE_BOOT)
          refuse("boot_failed", "The app did not boot. #{Text.explain(e)}", Text.describe(e)[:details])
        end
      end

      def before_first_test
        @awaits_first_query ? before_first_query : wait_for_turn
      end

      def fail_with(error)
        emit :error, message: [Text.explain(error), *Text.frames(error.backtrace)].join("\n")
        emit :done
        exit 1
      end

      def emit(event, **fields)
        # A test may stub anything, JSON too.
        @events.write("#{@generate.call({ event: event, **fields }.compact)}\n")
      end

      # Where the report of the runner itself goes. The events say the same in fewer words.
      def runner_output(request)
        request[:runner_output] ? $stdout : File.open(File::NULL, "w")
      end

      def example(id, description, file, line)
        { id: Text.short(id), description: description && Text.short(description),
          file_path: Text.relative(file), line_number: line }
      end

      # A backtrace that never leaves the test's file is only a line of it.
      def failure(example, message, backtrace)
        frames = Text.frames(backtrace)
        file, _, line = frames.first.to_s.rpartition(":")
        return { message: message, backtrace: (frames if frames.any?) } unless file == example[:file_path]

        { message: message, failed_line: (line.to_i unless line.to_i == example[:line_number]) }
      end

      private

      def open_events(request)
        [$stdout, $stderr].each { |stream| stream.sync = true }
        @events = File.open(request[:events], "ab").tap { |file| file.sync = true }
        @generate = JSON.method(:generate)
      end

      # Only now is it certain which databases a cold run has.
      def before_first_query(connection = nil)
        Database.on_checkout = @awaits_first_query = nil
        wait_for_turn
        unless_refused { DatabaseGuard.check }
        guard_further_databases
        Database.on_checkout.call(connection) if connection
      end

      # Each pool is looked at once, since a test may later stub whatever the check needs.
      def guard_further_databases
        DatabaseGuard.note_checked
        pools = {}.compare_by_identity
        Database.on_checkout = lambda do |connection|
          next if pools.key?(connection.pool)

          pools[connection.pool] = true
          unless_refused { DatabaseGuard.check_further(connection.pool.db_config) }
        end
      end

      def wait_for_turn
        return unless @supervisor

        emit :ready, databases: @has_app ? Database.identities : []
        exit! unless @supervisor.gets
        @supervisor = @supervisor.close
      end

      def unless_refused
        yield
      rescue Refusal => e
        refuse(e.code, e.message)
      end

      # It leaves at once, since the app could rescue an exception and go on.
      def refuse(code, message, details = nil)
        emit :refused, code: code, message: message, details: details
        exit!
      end

      def die_of(signal)
        trap(signal, "SYSTEM_DEFAULT")
        Process.kill(signal, Process.pid)
      end
    end
  end
end
