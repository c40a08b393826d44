# frozen_string_literal: true

module MerakWorker
  # Boots the app, and keeps its code current.
  module App
    # What these load, they load again on each reload.
    RELOADERS = %r{/routes_reloader\.rb|/active_support/reloader\.rb}.freeze

    # Notes the files that Ruby still holds just after Rails has unloaded all that it can.
    module Survivors
      def clear(*)
        super.tap { App.survivors = $LOADED_FEATURES.dup }
      end
    end

    class << self
      attr_writer :survivors

      def boot
        require "#{ROOT}/config/environment"
        require "json"
      end

      def boot_reloadable
        @read_at_boot = files_compiled do
          require "#{ROOT}/config/application"
          Rails.application.config.before_initialize { |app| allow_reloading(app.config) }
          boot
          # Rails 8 draws its routes on first use, which would be once in each run.
          Rails.application.try(:reload_routes_unless_loaded)
        end
        # Rails compares only the newest mtime, so it misses a file that is put back. The supervisor decides instead.
        Rails.application.reloader.check = -> { false }
        ActiveSupport::Dependencies.singleton_class.prepend(Survivors)
      end

      # Takes in the changed files. Returns one that only a new boot can take in, if there is any.
      def refresh(changed)
        pinned = among(changed, @read_at_boot)
        # Only a run loads a test, and it does so anew.
        code = changed.grep_v(/_(spec|test)\.rb\z/)
        return pinned if pinned || (code.empty? && !@spoiled)

        @spoiled = false
        Rails.application.reloader.reload!
        Routes.forget
        among(code, @survivors)
      end

      # A class whose file raised halfway stays defined, and would pass for whole.
      def spoil
        @spoiled = true
      end

      def constant(name, base, kind)
        found = name.safe_constantize
        return found if base && found.is_a?(Class) && found < base
        raise Refusal.new("not_a_#{kind}", "#{name} is not a #{kind}.") if found

        raise Refusal.new("#{kind}_not_found", "There is no #{kind} #{name}.#{suggestion(name, kind)}")
      end

      def eager_load_if_asked
        Rails.application.eager_load! if @wants_eager_load
      end

      # The gems that the Gemfile takes from a folder, which are edited like the app itself.
      def local_gems
        return [] unless defined?(Bundler::Source::Path)

        Gem.loaded_specs.values.select { |spec| spec.source.instance_of?(Bundler::Source::Path) }.map(&:full_gem_path)
      end

      private

      def allow_reloading(config)
        @wants_eager_load = config.eager_load
        config.eager_load = false
        config.cache_classes = false
        config.reload_classes_only_on_change = true
        config.file_watcher = ActiveSupport::FileUpdateChecker
        ActiveSupport::Dependencies.try(:mechanism=, :load)
      end

      def files_compiled(&block)
        files = []
        trace = TracePoint.new(:script_compiled) do |event|
          path = event.instruction_sequence.path
          files << path unless event.eval_script || (path.start_with?(ROOT) && caller.any?(RELOADERS))
        end
        trace.enable(&block)
        files
      end

      def among(changed, loaded)
        return if changed.empty?

        by_name = loaded.group_by { |path| File.basename(path) }
        changed.find do |path|
          by_name.fetch(File.basename(path), []).any? { |other| other == path || File.identical?(other, path) }
        end
      end

      def suggestion(name, kind)
        return unless defined?(DidYouMean::SpellChecker)

        folders = ActiveSupport::Dependencies.autoload_paths.map(&:to_s).grep(%r{/#{kind}s\z})
        known = folders.flat_map { |folder| Dir.glob("**/*.rb", base: folder) }.map { |file| file[0..-4].camelize }
        likely = DidYouMean::SpellChecker.new(dictionary: known).correct(name).first
        " Did you mean #{likely}?" if likely
      end
    end
  end
end
