# frozen_string_literal: true

module MerakWorker
  # Answers the supervisor: a line of JSON in, a line of JSON out.
  class Worker
    # `source` is this program, for the runs that cannot be forked.
    def initialize(source)
      @source = source
      @requests = Queue.new
      # The app gets neither stream: it may print, and a forgotten debugger would read.
      @input = $stdin.dup
      @output = $stdout.dup
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr)
      [@output, $stdout].each { |stream| stream.sync = true }
    end

    def serve
      Thread.new { listen }
      answer { boot }
      loop do
        request = JSON.parse(@requests.pop, symbolize_names: true)
        answer { perform(request.delete(:command), request) }
      end
    end

    private

    # Has its own thread, so that a hung boot or run still ends when the supervisor is gone.
    def listen
      @input.each_line { |line| line.chomp == "stop" ? @child&.stop : @requests << line }
      @child&.stop
      exit!
    end

    def boot
      App.boot_reloadable
      Preload.call
      Database.disconnect
      {
        pid: Process.pid, ruby_version: RUBY_VERSION, rails_version: Rails.version, environment: Rails.env.to_s,
        can_fork: Process.respond_to?(:fork), databases: Database.identities, local_gems: App.local_gems
      }
    end

    def perform(command, request)
      case command
      when "refresh" then App.refresh(request[:changed])
      when "routes" then Routes.page(**request)
      when "model" then Model.describe(**request)
      when "controller" then Controller.describe(**request)
      when "run" then run(request)
      end
    ensure
      Database.disconnect
    end

    def run(request)
      @child = Child.new(request, @source, [@input, @output])
      say(child: @child.pid)
      @child.wait
    ensure
      @child = nil
    end

    def answer
      say(data: yield)
    rescue Refusal => e
      say(error: { code: e.code, message: e.message })
    rescue StandardError, ScriptError, SystemStackError => e
      App.spoil
      frames = Text.frames(e.backtrace)
      say(error: { code: "app_error", message: Text.explain(e), details: frames.empty? ? {} : { backtrace: frames } })
    end

    def say(message)
      require "json"
      @output.write("#{JSON.generate(message)}\n")
    end
  end
end
