# frozen_string_literal: true

module MerakWorker
  # The fork that makes one run, seen from the worker.
  class ForkedRun
    GRACE_SECONDS = 1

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

    # Returns twice, like `fork`: the run in the worker, and nil in the fork. `private_files` are the worker's own.
    def self.start(output_bytes, private_files)
      readers, writers = [IO.pipe, IO.pipe].transpose
      pid = fork
      return new(pid, readers, output_bytes) if pid

      Process.setpgid(0, 0)
      (private_files + readers).each(&:close)
      [$stdout, $stderr].zip(writers) { |stream, writer| stream.reopen(writer) }
      nil
    ensure
      writers&.each(&:close)
    end

    attr_reader :pid

    def initialize(pid, pipes, output_bytes)
      @pid = pid
      @tails = pipes.map { |pipe| Tail.new(pipe, output_bytes) }
      @waiter = Process.detach(pid)
    end

    def wait
      status = @waiter.value
      # Ends what the tests started and left running.
      signal("KILL")
      stdout, stderr = @tails.map(&:finish)
      signal = Signal.signame(status.termsig) if status.signaled?
      { pid: pid, exit_code: status.exitstatus, signal: signal, stdout: stdout, stderr: stderr }
    end

    def stop
      signal("TERM")
      signal("KILL") unless @waiter.join(GRACE_SECONDS)
    end

    private

    def signal(name)
      Process.kill(name, -pid)
    rescue SystemCallError
      nil
    end
  end
end
