# frozen_string_literal: true

module MerakWorker
  # The process of one run, seen from the worker.
  class Child
    GRACE_SECONDS = 1
    GROUPS = Process.respond_to?(:setpgid)
    COLD_START = 'eval(STDIN.gets("\0", chomp: true), binding, "merak"); MerakWorker::Run.cold(STDIN.read)'
    # As it was before Bundler and the app changed it.
    ENVIRONMENT = ENV.to_h.freeze

    # The end of a stream, read while it is written so that a chatty test never blocks.
    class Tail
      def initialize(pipe, limit)
        @pipe = pipe
        @limit = limit
        @bytes = "".b
        @total = 0
        @reader = Thread.new { read }
      end

      def finish
        # A daemon that the test left behind may hold the pipe open.
        @reader.join(GRACE_SECONDS) || @reader.kill.join
        @pipe.close
        { text: Text.utf8(last_bytes), truncated: @total > @limit }
      end

      private

      def read
        loop do
          chunk = @pipe.readpartial(65_536)
          @total += chunk.bytesize
          @bytes << chunk
          @bytes = last_bytes
        end
      rescue EOFError
        nil
      end

      def last_bytes
        @bytes.byteslice(-@limit, @limit) || @bytes
      end
    end

    attr_reader :pid

    # `private_files` are the worker's own, which a fork must not keep open.
    def initialize(request, source, private_files)
      readers, writers = [IO.pipe, IO.pipe].transpose
      unwanted = private_files + readers
      @pid = request[:fork] ? start_fork(request, writers, unwanted) : start_cold(request, writers, source)
      writers.each(&:close)
      @tails = readers.map { |pipe| Tail.new(pipe, request[:output_bytes]) }
      @waiter = Process.detach(@pid)
    end

    def wait
      status = @waiter.value
      # Ends what the tests started and left running.
      signal("KILL") if GROUPS
      stdout, stderr = @tails.map(&:finish)
      signal = Signal.signame(status.termsig) if status.signaled?
      { pid: pid, exit_code: status.exitstatus, signal: signal, stdout: stdout, stderr: stderr }
    end

    def stop
      signal("TERM")
      signal("KILL") unless @waiter.join(GRACE_SECONDS)
    end

    private

    def start_fork(request, (stdout, stderr), private_files)
      fork do
        Process.setpgid(0, 0)
        private_files.each(&:close)
        $stdout.reopen(stdout)
        $stderr.reopen(stderr)
        Run.warm(request)
      end
    end

    def start_cold(request, (stdout, stderr), source)
      IO.pipe do |input, feed|
        options = { in: input, out: stdout, err: stderr, unsetenv_others: true }
        options[GROUPS ? :pgroup : :new_pgroup] = true
        pid = Process.spawn(ENVIRONMENT, RbConfig.ruby, "-Eutf-8", "-e", COLD_START, options)
        input.close
        feed.write(source, "\0", JSON.generate(request))
        pid
      end
    end

    def signal(name)
      Process.kill(name, GROUPS ? -pid : pid)
    rescue SystemCallError
      nil
    end
  end
end
