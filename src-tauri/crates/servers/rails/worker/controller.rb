# frozen_string_literal: true

module MerakWorker
  # Describes a controller, and where it and the routes disagree.
  class Controller
    def self.describe(name:)
      name = "#{name}Controller" unless name.end_with?("Controller")
      new(LookUp.constant(name, ActionController::Metal, "controller")).describe
    end

    def initialize(controller)
      @controller = controller
    end

    def describe
      routes = Routes.all.select { |row| row.controller == @controller.controller_path }.group_by(&:action)
      any_action = routes.delete(":action") || []
      names = @controller.action_methods.to_a | routes.keys.select { |action| template?(action) }
      actions = names.sort.map { |name| { name: name, routes: brief(routes.fetch(name, []) + any_action) } }
      {
        name: @controller.name, actions: actions, callbacks: callbacks, concerns: concerns,
        unroutable_actions: actions.select { |action| action[:routes].empty? }.pluck(:name),
        routes_without_action: routes.except(*names).values.flatten(1).map { |row| slice(row, :action, :verb, :path) }
      }
    end

    private

    def brief(rows)
      rows.map { |row| slice(row, :verb, :path, :name) }
    end

    def slice(row, *columns)
      row.to_h.slice(*columns).compact
    end

    # An action needs no method when it has a view. Rails' own look-up would cache the answer.
    def template?(action)
      return false unless @controller.respond_to?(:view_paths)

      @controller.view_paths.map(&:to_s).product(@controller._prefixes).any? do |folder, prefix|
        Dir.glob("#{prefix}/#{action}.*", base: folder).any?
      end
    end

    def concerns
      framework = @controller.ancestors.grep(Class).find { |parent| parent.name&.start_with?("ActionController::") }
      (@controller.included_modules - framework.included_modules).filter_map(&:name).grep_v(/\AAction[A-Z]\w+::/)
    end

    def callbacks
      (@controller.try(:_process_action_callbacks) || []).map do |callback|
        only, conditions = split(callback.instance_variable_get(:@if))
        except, exceptions = split(callback.instance_variable_get(:@unless))
        {
          kind: callback.kind, filter: filter(callback), only: only.reduce(:&), except: except.reduce(:|),
          if: conditions.presence, unless: exceptions.presence
        }.compact
      end
    end

    def filter(callback)
      filter = callback.try(:raw_filter) || callback.filter
      [Symbol, Proc, Module].any? { |kind| filter.is_a?(kind) } ? Text.plain(filter) : filter.class.name
    end

    # Rails turns `only` and `except` into conditions. Returns their lists of actions, and the other conditions.
    def split(conditions)
      lists, others = conditions.partition { |condition| actions_of(condition) }
      [lists.map { |condition| actions_of(condition).to_a }, Text.plain(others)]
    end

    # Rails 7 keeps the actions in an object, and 6.1 in a closure.
    def actions_of(condition)
      return condition.instance_variable_get(:@actions) unless condition.is_a?(Proc)
      return unless condition.source_location&.first&.end_with?("abstract_controller/callbacks.rb")

      condition.binding.local_variable_get(:_from) if condition.binding.local_variable_defined?(:_from)
    end
  end
end
