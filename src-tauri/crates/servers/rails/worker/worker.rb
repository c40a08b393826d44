# frozen_string_literal: true

module MerakWorker
  # Loads a test helper up to the end of the app's boot, and waits there for the supervisor: a line of JSON in, a line
  # of JSON out. A run is a fork, which goes on with the rest of the helper. So the worker never reloads anything.
  class Worker
    def self.start(*arguments)
      new(*arguments).start
    end

    def initialize(framework, helper = nil)
      @runner = Startup.runner(framework)
      @helper = helper
      @requests = Queue.new
      @input = Startup.take_input
      @output = $stdout.dup
      $stdout.reopen($stderr)
      [@output, $stdout].each { |stream| stream.sync = true }
    end

    def start
      Thread.new { listen }
      load_helper
      return @runner.call(@run_request) if @run_request

      Spy.stop
      BootFiles.finish
      say(data: { pid: Process.pid, fork_obstacle: "the app is not loaded by a test helper that is required first" })
      serve
    rescue StandardError, ScriptError, SystemStackError => e
      @run_request ? Run.fail_with(e) : say(error: Text.describe(e))
    end

    private

    # Has its own thread, so that a hung boot or run still ends when the supervisor is gone.
    def listen
      @input.each_line { |line| line.chomp == "stop" ? @run&.stop : @requests << line }
      @run&.stop
      exit!
    end

    # Returns in a fork, or if the helper does not load the app.
    def load_helper
      ForkObstacles.start
      BootFiles.start
      BootInputs.asked(:date, "the date") { Time.now.to_a.values_at(3, 4, 5) }
      Startup.around_initialize do |initialize_app|
        boot(initialize_app)
        serve
      end
      @runner.prepare
      @runner.load_required_files if @runner == RSpecRun
      require File.join(ROOT, @helper) if @helper
    end

    def boot(initialize_app)
      Database.discard_writes
      Database.hook_into_checkout
      BootQueries.record do
        initialize_app.call
        # Rails 8 draws its routes on first use, which would be once in each run.
        Rails.application.try(:reload_routes_unless_loaded)
        Preload.call(@runner)
      end
      require "json"
      Spy.stop
      BootFiles.finish
      Database.identities.each { |database| BootInputs.forget(database) }
      # With reloading on, a fork would take each edit since the boot for one made during its tests.
      Rails.application.reloader.check = -> { false }
      # Objects that have grown old are not marked again in each fork, which would copy their pages.
      Process.respond_to?(:warmup) ? Process.warmup : 3.times { GC.start }
      ForkObstacles.finish
      say(data: greeting)
    end

    def greeting
      {
        pid: Process.pid, fork_obstacle: ForkObstacles.reason,
        app: { ruby_version: RUBY_VERSION, rails_version: Rails.version, environment: Rails.env.to_s,
               databases: Database.identities }
      }
    end

    # Returns only in the fork of a run.
    def serve
      until @run_request
        request = JSON.parse(@requests.pop, symbolize_names: true)
        case request.delete(:command)
        when "find_change" then say(data: @failed_look_up || BootInputs.change)
        when "look_up" then request[:fork] ? look_up_in_fork(request) : look_up_here(request)
        when "run" then run(request) if test_databases?
        end
      end
    end

    # The supervisor holds their locks from here to the end of the run.
    def test_databases?
      DatabaseGuard.check
      true
    rescue Refusal => e
      say(error: Text.describe(e))
      false
    end

    def run(request)
      @run = ForkedRun.start(request[:output_bytes], [@input, @output])
      return Run.begin_in_fork(@runner, @run_request = request) unless @run

      say(child: @run.pid)
      say(data: @run.wait.tap { @run = nil })
    end

    # The classes that it loads must not reach later runs.
    def look_up_in_fork(request)
      reply = IO.pipe do |reader, writer|
        pid = fork do
          [@input, @output].each(&:close)
          writer.puts(JSON.generate(look_up(request)))
        ensure
          exit!
        end
        writer.close
        reader.gets.tap { Process.detach(pid) }
      end
      reply ? @output.write(reply) : say(error: { code: "app_error", message: "The app ended its process." })
    end

    def look_up_here(request)
      BootFiles.start
      reply = look_up(request)
      Spy.stop
      # A class whose file raised halfway stays defined, and would pass for whole.
      @failed_look_up = "the last look-up failed" if reply.dig(:error, :code) == "app_error"
      say(reply)
    end

    def look_up(request)
      { data: LookUp.call(request[:subject], request[:arguments]) }
    rescue StandardError, ScriptError, SystemStackError => e
      { error: Text.describe(e) }
    end

    def say(message)
      require "json"
      @output.write("#{JSON.generate(message)}\n")
    end
  end
end
