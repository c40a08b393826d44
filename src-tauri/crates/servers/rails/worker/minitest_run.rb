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

      def call(request)
        @request = request
        require "minitest"
        # A hook that the worker installed while it booted would never run here.
        Minitest.class_variable_set(:@@installed_at_exit, false) if request[:fork] # rubocop:disable Style/ClassVars
        $LOAD_PATH.unshift(*["test", *request[:paths].pluck(:folder)].uniq.map { |folder| File.join(ROOT, folder) })
        @seed = request[:seed] || rand(0xFFFF)
        ARGV.replace(["--seed", @seed.to_s])
        request[:paths].flat_map { |path| files(path) }.each { |file| require file }
        narrow
        listen
        Minitest.autorun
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
        full = File.join(ROOT, path[:path])
        File.directory?(full) ? Dir.glob("**/*_test.rb", base: full).sort.map { |file| File.join(full, file) } : [full]
      end

      def outcome(result, example)
        failure = result.failure
        return { status: "passed" } unless failure
        return { status: "pending", message: Text.short(failure.message) } if result.skipped?

        message = result.error? ? Text.explain(failure.error) : failure.message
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
        kept = named(at_lines(tests)).group_by(&:first).transform_values { |own| own.map(&:second) }
        Minitest::Test.singleton_class.prepend(
          Module.new { define_method(:runnable_methods) { super() & kept.fetch(self, []) } }
        )
      end

      def tests_of(suite)
        names = suite.public_instance_methods.grep(/\Atest_/).map(&:to_s)
        names.map { |name| [suite, name, *suite.instance_method(name).source_location] }
      end

      def lines?
        @request[:paths].any? { |path| path[:lines].any? }
      end

      # A line means the last test that starts at or before it.
      def at_lines(tests)
        return tests unless lines?

        @request[:paths].flat_map do |path|
          wanted = files(path)
          inside = tests.select { |_, _, file| wanted.include?(file) }
          starts = path[:lines].map { |line| inside.map(&:fourth).select { |start| start <= line }.max }
          starts.empty? ? inside : inside.select { |test| starts.include?(test.fourth) }
        end
      end

      def named(tests)
        text = @request[:example].to_s.tr(" ", "_")
        tests.select { |suite, name| "#{suite}##{name}".tr(" ", "_").include?(text) }
      end
    end
  end
end
