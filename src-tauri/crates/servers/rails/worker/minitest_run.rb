# frozen_string_literal: true

module MerakWorker
  # Loads Minitest files, which then run at exit as they always do.
  module MinitestRun
    # Sits in the reporter that holds all others, since plugins replace those freely.
    module Reporting
      def start
        super
        Run.emit :seed, seed: MinitestRun.seed
      end

      def prerecord(suite, name)
        Run.emit :started, **MinitestRun.example(suite, name, suite.instance_method(name).source_location)
        super
      end

      def record(result)
        super
        MinitestRun.record(result)
      end

      def report
        super
        Run.emit :done
      end
    end

    class << self
      attr_reader :seed

      # What `bin/rails test` does before it loads the first test.
      def prepare
        script = "#{ROOT}/bin/rails"
        if File.file?(script) && File.read(script).include?("rails/commands")
          # The script's last line would run a command.
          $LOADED_FEATURES << "rails/commands.rb"
          load script
          $LOADED_FEATURES.delete("rails/commands.rb")
        else
          require "#{ROOT}/config/boot"
        end
        $LOAD_PATH << "#{ROOT}/test"
      end

      def after_fork(_request)
        # A hook that the worker installed while it booted would never run here.
        Minitest.class_variable_set(:@@installed_at_exit, false) # rubocop:disable Style/ClassVars
      end

      def call(request)
        @request = request
        @seed = request[:seed] || rand(0xFFFF)
        ARGV.replace(["--seed", @seed.to_s])
        request[:paths].flat_map { |path| files(path) }.each { |file| require file }
        require "active_support/testing/autorun"
        Run.before_first_test
        narrow
        listen
      end

      def example(suite, name, (file, line))
        Run.example("#{suite}##{name}", nil, file, line)
      end

      def record(result)
        example = example(result.klass, result.name, result.source_location)
        Run.emit :finished, **example, **outcome(result, example), assertions: result.assertions
        return unless @request[:fail_fast] && !result.passed? && !result.skipped?

        Run.emit :done
        Thread.main.raise(SystemExit.new(1))
      end

      private

      def files(path)
        path[:files].map { |file| File.join(ROOT, file) }
      end

      def outcome(result, example)
        failure = result.failure
        return { status: "passed" } unless failure
        return { status: "pending", message: Text.short(failure.message) } if result.skipped?

        message = result.error? ? Text.explain(failure.error) : Text.short(failure.message)
        { status: "failed", raised: result.error?, **Run.failure(example, message, failure.backtrace) }
      end

      def listen
        output = Run.runner_output(@request)
        Minitest::CompositeReporter.prepend(Reporting)
        Minitest.singleton_class.prepend(
          Module.new { define_method(:process_args) { |*args| super(*args).merge(io: output) } }
        )
      end

      # Rails' own line filter is absent without its railtie, and adds to a name filter where it should narrow it.
      def narrow
        return unless @request[:example] || lines?

        tests = Minitest::Runnable.runnables.flat_map { |suite| tests_of(suite) }
        kept = named(at_lines(tests)).group_by(&:first).transform_values { |own| own.map { |_, name| name } }
        Minitest::Test.singleton_class.prepend(
          Module.new { define_method(:runnable_methods) { super() & kept.fetch(self, []) } }
        )
      end

      def tests_of(suite)
        suite.public_instance_methods.grep(/\Atest_/).map { |name| [suite, name.to_s] }
      end

      def lines?
        @request[:paths].any? { |path| path[:lines].any? }
      end

      def at_lines(tests)
        return tests unless lines?

        @request[:paths].flat_map do |path|
          wanted = files(path)
          tests.select do |suite, name|
            test = suite.instance_method(name)
            wanted.include?(test.source_location&.first) && (path[:lines].empty? || touches?(test, path[:lines]))
          end
        end
      end

      # As in Rails, a line or a range picks the tests that it lies in.
      def touches?(test, ranges)
        first = test.source_location[1]
        last = RubyVM::InstructionSequence.of(test).to_a[4][:code_location][2]
        ranges.any? { |range| range[:start] <= last && first <= range[:end] }
      end

      def named(tests)
        text = @request[:example].to_s.tr(" ", "_")
        tests.select { |suite, name| "#{suite}##{name}".tr(" ", "_").include?(text) }
      end
    end
  end
end
