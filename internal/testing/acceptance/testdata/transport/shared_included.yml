- name: Take a keyword from the include
  ansible.builtin.shell: echo "$OUTER $INNER {{ given }}"
