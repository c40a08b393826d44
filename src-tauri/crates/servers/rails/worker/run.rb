# frozen_string_literal: true

module MerakWorker
  # One run, inside its own process. It appends events to a file as they happen, so that they survive a crash or a kill.
  module Run
    class << self
      def warm(request)
        # Exit hooks run last to first. So the run's own still do, and this one keeps the worker's from running.
        at_exit do
          error = $! # rubocop:disable Style/SpecialGlobalVars
          die_of(error.signo) if error.is_a?(SignalException)
          exit!(error.is_a?(SystemExit) ? error.status : error.nil?)
        end
        start(request) { App.eager_load_if_asked }
      end

      def cold(request)
        App.boot
        start(JSON.parse(request, symbolize_names: true))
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
        return { message: Text.short(message), backtrace: frames.presence } unless file == example[:file_path]

        { message: Text.short(message), failed_line: (line.to_i unless line.to_i == example[:line_number]) }
      end

      private

      def start(request)
        [$stdout, $stderr].each { |stream| stream.sync = true }
        @events = File.open(request[:events], "ab").tap { |file| file.sync = true }
        @generate = JSON.method(:generate)
        Database.prepare
        yield if block_given?
        (request[:framework] == "rspec" ? RSpecRun : MinitestRun).call(request)
      rescue Refusal => e
        emit :refused, code: e.code, message: e.message
        exit 1
      rescue StandardError, ScriptError => e
        emit :error, message: [Text.explain(e), *Text.frames(e.backtrace)].join("\n")
        emit :done
        exit 1
      end

      def die_of(signal)
        trap(signal, "SYSTEM_DEFAULT")
        Process.kill(signal, Process.pid)
      end
    end
  end
end
